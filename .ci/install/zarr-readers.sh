# Independent readers for what the Zarr sink writes: xarray for version 2, zarrita for version 3.
zarr_readers=()
/usr/bin/python3 -c 'import xarray, zarr' 2>/dev/null || zarr_readers+=(python3-xarray python3-zarr)
command -v npm >/dev/null || zarr_readers+=(nodejs npm)
if ((${#zarr_readers[@]})); then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "${zarr_readers[@]}"
fi

zarrita=$HOME/.cache/chunkwise/zarrita
[[ -d $zarrita/node_modules/zarrita ]] ||
  npm install --prefix "$zarrita" --ignore-scripts --no-audit --no-fund zarrita@0.7.7 @zarrita/storage@0.2.1
