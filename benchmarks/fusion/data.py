"""Barcelona's radar, ADS-B and MLAT as the table that `fuse` and `train fusion` read."""

from pathlib import Path

import polars as pl

from benchmarks.association.barcelona import NIGHT, TUNING_ENDS, read_mlat


def sensor_table(data: Path) -> pl.DataFrame:
    """t, id, sensor, x, y; `later` for the test aircraft; mlat_x and mlat_y on the scored rows.

    Scored rows are radar reports at which all three sensors saw the aircraft. An aircraft is for
    testing if it first moved after TUNING_ENDS, and others' reports after that are dropped.
    """
    folder = data / "surveillance" / NIGHT
    aligned = pl.read_parquet(folder / "aligned.parquet")
    has_adsb = pl.col("adsb_x").is_not_null()
    radar = aligned.select(
        "t",
        "icao24",
        pl.when(has_adsb).then(pl.col("mlat_x", "mlat_y")),
        sensor=pl.lit("smr"),
        x="smr_x",
        y="smr_y",
    )
    adsb, mlat = (
        pl.read_parquet(folder / "adsb.parquet").filter(on_ground=1),
        read_mlat(data, NIGHT),
    )
    others = [
        table.select("t", "icao24", sensor=pl.lit(name), x="x_m", y="y_m")
        for name, table in (("adsb", adsb), ("mlat", mlat))
    ]
    starts = aligned.filter(has_adsb).group_by("icao24").agg(later=pl.col("t").min() > TUNING_ENDS)
    table = pl.concat([radar, *others], how="diagonal").join(starts, "icao24")
    table = table.filter(pl.col("later") == (pl.col("t") > TUNING_ENDS))
    return table.rename({"icao24": "id"}).sort("t", "id", "sensor")
