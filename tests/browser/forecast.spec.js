// What a change would rebuild, and what other lags would cost.
import { LIBRARY, expect, test } from "./playground.js";

test("a preview says what a new version would rebuild and lose, then runs it", async ({ lab, page }) => {
  const script = `${LIBRARY}\nCREATE ROLE reader;\nGRANT SELECT ON DYNAMIC TABLE daily TO ROLE reader;`;
  await lab.runAll(script);
  const dialog = page.getByRole("dialog", { name: "What will this rebuild?" });
  await lab.button("Preview").click();
  await expect(dialog).toContainText("Nothing here is waiting to run.");
  await page.keyboard.press("Escape");

  await lab.paste(script.replace("CREATE DYNAMIC", "CREATE OR REPLACE DYNAMIC").replace(" BACKFILL FROM archive", ""));
  const time = await lab.time.innerText();
  await lab.button("Preview").click();
  await expect(dialog).toContainText("1 table would be rebuilt. Frozen history and grants would be lost.");
  await expect(dialog.getByRole("row", { name: /^daily/ })).toContainText(
    /Replaced.*Loses 1 frozen row.*Loses the grant of SELECT to READER/,
  );
  await lab.audit();
  await dialog.getByRole("tab", { name: "Whole script" }).click();
  await expect(dialog).toContainText(/Would fail: .*already exists/s);
  await expect(lab.time).toHaveText(time);
  await expect(lab.row(/2025-03-01 70/)).toBeAttached();

  await dialog.getByRole("tab", { name: "What is new" }).click();
  await dialog.getByRole("button", { name: /^Run \d+ statement/ }).click();
  await expect(lab.row(/2025-03-01 1/)).toBeVisible();
});

test("tuning plots the alternatives, shows two side by side and applies one", async ({ lab, page }) => {
  await lab.add(`CREATE TASK feed SCHEDULE = '30 minutes' AS INSERT INTO orders VALUES (9, '2026-01-05', 1, 'paid');`);
  await lab.add("ALTER TASK feed RESUME;");
  await lab.button("Tune").click();
  const dialog = page.getByRole("dialog", { name: "What should my lag and warehouse be?" });
  for (const lag of ["1m", "5m", "15m"]) {
    await dialog.getByRole("group", { name: "Target lag" }).getByRole("button", { name: lag, exact: true }).click();
  }
  await expect(dialog).toContainText("Ran 3 trials for 1d each.");
  await expect(dialog.getByRole("table", { name: "Trials" }).getByRole("button", { name: /best trade-off/ })).toHaveText([
    /as it is/,
    /lag 1 hour, suspend after 1 minute/,
  ]);
  await dialog.getByRole("figure").getByRole("button", { name: /^2 lag 1 hour/ }).click();
  const compared = dialog.getByRole("table", { name: "Side by side" });
  await expect(compared.getByRole("row", { name: /^Peak lag/ })).toHaveText(/\d\ds51m/);
  await lab.audit();

  await dialog.getByRole("button", { name: /^Apply 2/ }).click();
  await expect(lab.node("revenue")).toContainText("of 1h");
  await expect(lab.editor).toContainText("ALTER WAREHOUSE compute_wh SET AUTO_SUSPEND = 60;");
});
