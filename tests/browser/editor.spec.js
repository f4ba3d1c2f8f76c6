// The editor: completion, findings between its lines, fixes, and what Ctrl+Enter runs.
import { test as embedded } from "./docs-site.js";
import { expect, test } from "./playground.js";

test("completion follows the catalog, and Enter takes only what was chosen", async ({
  lab,
  page,
}) => {
  const { keyboard } = page;
  const option = (/** @type {RegExp} */ name) => page.getByRole("option", { name });
  await lab.editor.clear();
  await keyboard.type("CREATE DYNAMIC TABLE d tar");
  await expect(option(/^TARGET_LAG/)).toBeVisible();
  await keyboard.press("Tab");
  await option(/^'5 minutes'/).click();
  await keyboard.type(" WAREHOUSE = ");
  await expect(option(/^compute_wh/)).toBeVisible();
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await keyboard.type(" AS SELECT 1 AS n FROM revenue r WHERE r.to");
  await expect(option(/^total ?NUMBER/)).toBeVisible();
  await keyboard.press("Enter");
  await keyboard.type("+ lpa");
  await expect(option(/^LPAD ?\(text, length/)).toBeVisible();
  await keyboard.press("ArrowDown");
  await lab.audit();
  await expect(lab.editor).toHaveText(
    "CREATE DYNAMIC TABLE d TARGET_LAG = '5 minutes' WAREHOUSE = compute_wh " +
      "AS SELECT 1 AS n FROM revenue r WHERE r.to+ lpa",
  );
});

test("the check knows what has just run, and what only the account holds", async ({ lab, page }) => {
  const card = (/** @type {string} */ name) => lab.editor.getByRole("group", { name });
  const changes = "DROP TABLE spare;\nALTER TABLE old RENAME TO kept;\nSELECT s.NEXTVAL;\n";
  for (const object of ["SEQUENCE s", "TABLE spare (n INT)", "TABLE old (n INT)"]) {
    await lab.add(`CREATE ${object};`);
  }
  await lab.runAll(changes);
  await expect(lab.results).toContainText("3 statements ran");
  await lab.paste(`${changes}DROP TABLE orders;`);
  await page.keyboard.press("ControlOrMeta+Home");
  await expect(card("Notice")).toContainText("clean");
  await expect(card("Error")).toHaveCount(0);
});

test("findings appear without a run, and a fix shows its SQL, applies and is undone", async ({
  lab,
  page,
}) => {
  const card = (/** @type {string} */ name) => lab.editor.getByRole("group", { name });
  await lab.paste(`CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
  AS SELECT total FROM revenue;
CREATE NOTEBOOK n;
SELECT "<b>" FROM revenue;
SELECT total FROM`);
  await expect(card("Notice")).toContainText(/will not refresh.*Set lag to 1 minute.*'1 minute'/s);
  await expect(card("Not simulated")).toContainText("CREATE NOTEBOOK");
  // The last statement is still being typed, until the cursor leaves it.
  await expect(card("Error")).toHaveText([/invalid identifier.*<b>/]);
  await page.keyboard.press("ControlOrMeta+Home");
  await expect(card("Error")).toHaveCount(2);
  await expect(lab.graph.getByRole("button")).toHaveCount(3);
  await lab.audit();

  await lab.button("Set lag to 1 minute").click();
  await expect(lab.editor).toContainText("TARGET_LAG = '1 minute' WAREHOUSE");
  await expect(card("Notice")).toHaveCount(0);
  await card("Fixed").getByRole("button", { name: "Undo fix" }).click();
  await lab.button("Allow it here").click();
  await expect(lab.editor).toContainText(/^-- lagline: allow \w+CREATE.*= DOWNSTREAM/);
  await page.keyboard.type("\nSELECT 1 / 0;");
  await expect(card("Error").first()).toContainText("Division by zero");
  await expect(card("Notice")).toHaveCount(0);
});

test("a finding on the last line in view is scrolled into sight", async ({ lab, page }) => {
  await lab.editor.press("ControlOrMeta+End");
  await page.keyboard.insertText("\nSELECT nope FROM orders;");
  await expect(lab.editor.getByRole("group", { name: "Error" })).toBeInViewport({ ratio: 0.9 });
});

test("Ctrl+Enter runs a whole block, also out of a pasted article", async ({ lab, page }) => {
  await lab.paste(`Here’s a block:\r\n\`\`\`sql\r\nSELECT 1 / 0;\r\nBEGIN\r\n  LET n := 6;\r
  RETURN n *\u{a0}7;\r\nEND;\r\n\`\`\``);
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(lab.results).toContainText("1 statement ran");
  await expect(lab.results.getByRole("cell")).toHaveText(["42"]);
});

test("a script saved on Windows is added, selected, with its encoding named", async ({ lab, page }) => {
  await lab.pick("Add data");
  const buffer = Buffer.from("SELECT\r\n  \x91caf\xe9\x92;\r\n", "latin1");
  const file = { name: "menu.sql", mimeType: "text/plain", buffer };
  await page.getByLabel("Choose a file").setInputFiles(file);
  await expect(lab.messages).toContainText(/menu.sql is in the editor.*Windows-1252/);
  await lab.button("Run selection").click();
  await expect(lab.results.getByRole("cell")).toHaveText(["café"]);
});

embedded("each widget completes and checks against its own account", async ({ docs, page }) => {
  const widget = (/** @type {string} */ attributes) =>
    `<lagline-widget ${attributes}><pre>SELECT total FROM revenue;</pre></lagline-widget>`;
  await docs.open(docs.script + widget('setup="setup.sql"') + widget(""));
  const [full, bare] = [docs.widget(0), docs.widget(1)];
  await bare.see();
  await expect(bare.editor.getByRole("group", { name: "Error" })).toContainText("REVENUE");
  await full.see();
  await full.editor.press("ControlOrMeta+End");
  await page.keyboard.type(" SELECT * FROM ord");
  await full.element.getByRole("option", { name: /^orders/ }).click();
  await expect(full.editor).toHaveText("SELECT total FROM revenue; SELECT * FROM orders");
});
