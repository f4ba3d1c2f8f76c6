import { Lagline, type Refresh } from "lagline";
import "lagline/widget.js";
import script from "./pipeline.sql?raw";

const output = document.querySelector("output")!;

document.querySelector("lagline-widget")!.addEventListener("lagline-run", ({ detail }) => {
  const [result] = detail.results;
  if (result.ok) output.append(`widget ${result.rows[0][0]};`);
});

for (const worker of [false, true]) {
  const db = await Lagline.create({ worker });
  const refreshes: Refresh[] = [];
  db.on("refresh", (refresh) => refreshes.push(refresh));
  const { rows } = await db.query(script);
  output.append(`${refreshes[0].table} ${rows[0][0]};`);
  // @ts-expect-error The types are not `any`.
  await db.advance(5).catch(() => {});
  await db.close();
}
