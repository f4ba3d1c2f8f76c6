import { readFileSync } from "node:fs";
import { Lagline } from "lagline";
// As a site that is rendered on a server does.
import "lagline/widget.js";

for (const worker of [false, true]) {
  const db = await Lagline.create({ worker });
  console.log((await db.query(readFileSync("pipeline.sql", "utf8"))).rows[0][0]);
  await db.close();
}
