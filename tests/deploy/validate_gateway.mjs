// Given a manifest as JSON, prints a line for each way in which it does not fit Gateway API's types.

const manifest = JSON.parse(process.argv[2]);
const schemas = `${process.env.NODE_PATH}/@kubernetes-models/gateway-api/_schemas`;
const { validate } = await import(`${schemas}/IoK8sSigsGatewayApiApisV1${manifest.kind}.js`);

// The validator accepts unknown members, but it reads only those that it knows.
const unread = new Set();

function noteReads(value, path) {
  if (value === null || typeof value !== "object") return value;
  for (const name of Object.keys(value)) {
    unread.add(`${path}/${name}`);
    value[name] = noteReads(value[name], `${path}/${name}`);
  }
  return new Proxy(value, {
    get(target, name) {
      unread.delete(`${path}/${String(name)}`);
      return target[name];
    },
  });
}

validate(noteReads(manifest, ""));
for (const error of validate.errors ?? []) console.log(error.instancePath, "must match", error.keyword);
for (const path of unread) console.log(path, "is unknown");
