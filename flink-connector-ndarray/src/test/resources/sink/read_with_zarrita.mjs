// Prints what zarrita reads from each Zarr 3 store, as a line of JSON. It applies CF's masks and times itself.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";

// .ci/install/zarr-readers.sh puts the packages there.
const modules = join(process.env.HOME, ".cache/chunkwise/zarrita/node_modules");
const zarr = await import(join(modules, "zarrita/dist/src/index.js"));
const { default: FileSystemStore } = await import(join(modules, "@zarrita/storage/dist/src/fs.js"));

const MICROS = { days: 86400000000n, seconds: 1000000n, milliseconds: 1000n, microseconds: 1n };

function plain(value, attributes) {
  const missing = attributes._FillValue ?? attributes.missing_value;
  if (typeof value === "string") return value === missing ? null : value;
  if (Number.isNaN(value) || Number(value) === missing) return null;
  const [unit, epoch] = (attributes.units ?? "").split(" since ");
  if (epoch === undefined) return value === -Infinity ? "-Infinity" : Number(value);
  const micros = BigInt(value) * MICROS[unit];
  const rest = ((micros % 1000n) + 1000n) % 1000n;
  const time = new Date(Date.parse(epoch.replace(" ", "T") + "Z") + Number((micros - rest) / 1000n));
  return time.toISOString().slice(0, -1) + String(rest).padStart(3, "0");
}

for (const path of process.argv.slice(2)) {
  const document = (key) => JSON.parse(readFileSync(join(path, key, "zarr.json"), "utf8"));
  const group = await zarr.open.v3(new FileSystemStore(path), { kind: "group" });
  const result = { title: group.attrs.title, values: {} };
  for (const [name, consolidated] of Object.entries(document("").consolidated_metadata.metadata)) {
    assert.deepStrictEqual(consolidated, document(name));
    // zarrita resolves names as URLs, which would escape some of ours.
    const array = await zarr.open.v3(new FileSystemStore(join(path, name)), { kind: "array" });
    result.values[name] = Array.from((await zarr.get(array)).data, (value) => plain(value, array.attrs));
    if (name === "f32") result.units = array.attrs.units;
    if (name === "vec") result.dimensions = array.dimensionNames;
  }
  console.log(JSON.stringify(result));
}
