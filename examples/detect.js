// A client written from the .proto alone.
//   npm install @grpc/grpc-js @grpc/proto-loader
//   SWATH_TOKEN=... node detect.js HOST:PORT IMAGE [CA_FILE]
const fs = require("node:fs");
const path = require("node:path");
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [address, image, ca] = process.argv.slice(2);
const proto = path.join(__dirname, "../protos/swath/v1/swath.proto");
const { Swath } = grpc.loadPackageDefinition(loader.loadSync(proto, { arrays: true })).swath.v1;
const tls = ca ? grpc.credentials.createSsl(fs.readFileSync(ca)) : grpc.credentials.createInsecure();
const client = new Swath(address, tls, { "grpc.enable_http_proxy": 0 });
const metadata = new grpc.Metadata();
if (process.env.SWATH_TOKEN) metadata.set("authorization", `Bearer ${process.env.SWATH_TOKEN}`);

client.detect({ frame: { encoded: fs.readFileSync(image) } }, metadata, (error, response) => {
  if (error) {
    console.error(error.message);
    process.exit(1);
  }
  const { boxes, scores, classIds, classNames } = response.result.detections;
  scores.forEach((score, row) => {
    const box = boxes.slice(5 * row, 5 * row + 5);
    console.log(JSON.stringify({ label: classNames[classIds[row]], score, box }));
  });
});
