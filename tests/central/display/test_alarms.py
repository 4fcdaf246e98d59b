from airfield.messages import Alert
from central.display.alarms import MOST_ENDED, Alarms

NONE = frozenset()


def board(*targets, subject="", stage="alarm"):
    alert = Alert(
        time=0, kind="circuit", stage=stage, runway="09", subject=subject, targets=targets
    )
    return {alert.key: alert}


def test_an_acknowledgement_covers_only_what_was_seen():
    alarms = Alarms()
    alarms.update(board("A"), NONE)
    seen = [alarm.id for alarm in alarms.all]
    alarms.update(board("A") | board("B", subject="new"), NONE)
    assert len(alarms.acknowledge(seen)) == 1
    assert [alarm.acknowledged for alarm in alarms.all] == [True, False]
    assert not alarms.may_silence("09") and not alarms.may_silence(None)
    assert alarms.may_silence("18")


def test_the_circuits_silence_counts_but_not_for_the_next_alarm():
    alarms, silenced = Alarms(), frozenset(board())
    alarms.update(board("A"), NONE)
    alarms.update(board("A"), silenced)
    assert alarms.all[0].acknowledged
    for _ in range(2):
        alarms.update(board("A", "B"), silenced)
    assert not alarms.all[0].acknowledged


def test_an_ended_alarm_waits_to_be_acknowledged_and_the_newest_are_kept():
    alarms = Alarms()
    for number in range(50):
        alarms.update(board(subject=str(number)), NONE)
    alarms.update(board(subject="49", stage="information"), NONE)
    assert [a.alert.subject for a in alarms.all] == [str(49 - n) for n in range(MOST_ENDED)]
    alarms.acknowledge([alarm.id for alarm in alarms.all if alarm.ended])
    alarms.update({}, NONE)
    assert not alarms.all
