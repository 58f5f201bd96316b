# The libraries that write the large NetCDF, HDF5 and GeoTIFF files of the conformance tests.
if ! /usr/bin/python3 -c 'import h5py, netCDF4, numcodecs, rasterio' 2>/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends \
    python3-h5py python3-netcdf4 python3-numcodecs python3-rasterio
fi
