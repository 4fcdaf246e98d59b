"""Makes a site file from OurAirports, OpenStreetMap and GeoJSON."""
