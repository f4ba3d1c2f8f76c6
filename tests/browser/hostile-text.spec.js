// Names and values that hold markup, quotes and formulas stay text: on the page, in the SQL that it
// writes, and in everything that leaves it.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test as embedded } from "./docs-site.js";
import { Playground, download, expect, test, unzip } from "./playground.js";

/** @import { Locator } from "@playwright/test" */

const TAG = "<img src=x data-made>";
/** Ends whatever might hold it: an element, an attribute, a string, a comment, a template, a path. */
const TAIL = `${TAG}</pre></script>" data-made="' &amp; {{ 1 }} $$ */ ../ \\;\n--`;

/** @param {string} word */
const hostile = (word) => `=${word}${TAIL}`;
/** @param {string} word */
const name = (word) => `"${hostile(word).replaceAll('"', '""')}"`;
/** @param {string} word */
const string = (word) => `'${hostile(word).replaceAll("\\", "\\\\").replaceAll("'", "''")}'`;

const [source, column, copy, house] = ["source", "column", "copy", "house"].map(name);
const ACCOUNT = `CREATE WAREHOUSE ${house} COMMENT = ${string("comment")};
CREATE ROLE ${name("role")};
CREATE STAGE ${name("stage")};
CREATE TABLE ${source} (id INT, ${column} TEXT COMMENT ${string("comment")}) COMMENT = ${string("comment")};
CREATE STREAM ${name("stream")} ON TABLE ${source};
CREATE TASK ${name("task")} WAREHOUSE = ${house} SCHEDULE = '1 HOUR' COMMENT = ${string("comment")}
  AS SELECT ${column} FROM ${name("stream")};
CREATE DYNAMIC TABLE ${copy} TARGET_LAG = '1 minute' WAREHOUSE = ${house} COMMENT = ${string("comment")}
  AS SELECT id, ${column} FROM ${source} WHERE ${column} <> ${string("dropped")};
GRANT SELECT ON DYNAMIC TABLE ${copy} TO ROLE ${name("role")};
INSERT INTO ${source} VALUES (1, ${string("value")}), (2, ${string("dropped")});
SELECT SYSTEM$WAIT(1, 'MINUTES');`;

/**
 * Each of the words is there with its markup as text, and nothing on the page was made of any.
 * @param {Locator} place
 * @param {string[]} words
 */
async function shows(place, ...words) {
  for (const word of words) await expect(place).toContainText(`=${word}${TAG}`);
  await expect(place.page().locator("[data-made]")).toHaveCount(0);
}

/**
 * @param {Playground} lab
 * @param {Locator} button It writes SQL and runs it.
 */
async function succeeds(lab, button) {
  await lab.runs(() => button.click());
  await expect(lab.results).toContainText(/statements? ran/);
}

/**
 * @param {Playground} lab
 * @param {string} word
 */
const select = (lab, word) => lab.graph.getByRole("button", { name: new RegExp(`^"=${word}<`) }).click();

/** @param {Playground} lab */
async function build(lab) {
  await lab.runAll(ACCOUNT);
  await expect(lab.results).toContainText("10 statements ran");
}

test("every pane shows it as text", async ({ lab, page }) => {
  await build(lab);
  await shows(lab.results, "source");
  await shows(lab.graph, "source", "copy", "stream", "task", "stage");
  await lab.button("Show list").click();
  await shows(lab.page.getByRole("table", { name: "Dynamic tables" }), "copy");
  await lab.button("Show graph").click();
  await shows(lab.rows, "copy", "column", "value");
  await shows(lab.timeline, "source", "copy", "task", "house");
  await lab.timeline.getByRole("button", { name: /Incremental/ }).last().hover();
  await shows(lab.timeline.getByRole("tooltip"), "copy", "source");
  await lab.tab("Refreshes");
  await shows(lab.rows, "house");
  await lab.tab("Definition");
  await shows(lab.rows, "comment", "dropped");

  await lab.button("Step through last refresh").click();
  await shows(lab.steps, "copy", "house");
  await lab.step("=source");
  await shows(lab.steps, "source", "column", "value");
  await lab.step("Filter");
  await shows(lab.steps.getByRole("table", { name: "Dropped" }), "dropped");
  await lab.step("Merge");
  await shows(lab.steps.getByRole("table", { name: "Written" }), "value");
  await lab.button("Close the step-through").click();

  await lab.tab("Rows");
  await lab.rows.getByRole("gridcell", { name: "=value" }).click();
  await shows(lab.rows.getByRole("note"), "value");
  await lab.button("Why is this row here?").click();
  await shows(page.getByRole("dialog"), "copy", "source", "column", "value");
  await page.keyboard.press("Escape");

  await lab.button(/^Account/).click();
  await shows(lab.account, "role", "house", "task");
  await lab.add(`SELECT ${column} FROM ${copy};`);
  await shows(lab.results.getByRole("table"), "column", "value");
  await lab.add(`SELECT ${column}::INT FROM ${copy};`);
  await shows(lab.results.getByRole("listitem"), "value");
  await shows(lab.editor.getByRole("group", { name: "Error" }), "value");

  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText("\nSELECT COUNT(*) FROM ");
  await page.keyboard.press("Control+Space");
  await shows(page.getByRole("listbox"), "source", "copy");
  await page.getByRole("option", { name: "=source" }).click();
  await succeeds(lab, lab.button("Run statement"));
  await expect(lab.results.getByRole("cell")).toHaveText(["2"]);
});

test("the SQL that the rows pane writes holds it unchanged", async ({ lab, page }) => {
  const dialog = page.getByRole("dialog");
  await build(lab);
  await select(lab, "source");
  await lab.rows.getByRole("gridcell", { name: "=dropped" }).dblclick();
  await lab.rows.getByRole("textbox").fill(hostile("edited"));
  await succeeds(lab, lab.button("Save"));
  await lab.rows.getByRole("gridcell", { name: "=value" }).click();
  await succeeds(lab, lab.button("Delete row"));

  // A field of one line cannot hold the line end.
  const [added] = hostile("added").split("\n");
  await lab.button("Add a row").click();
  await dialog.getByRole("textbox", { name: "=column" }).fill(added);
  await shows(dialog, "source", "column", "added");
  await succeeds(lab, dialog.getByRole("button", { name: "Insert" }));
  await lab.button("Feed this table").click();
  await shows(dialog, "source", "column", "edited");
  await succeeds(lab, lab.button("Start feeding"));
  await lab.jump("minute");

  await lab.add(`SELECT COUNT(*) AS n, COUNT_IF(${column} IN
    (${string("edited")}, SPLIT_PART(${string("added")}, '\\n', 1))) AS intact FROM ${source};`);
  await expect(lab.results.getByRole("cell")).toHaveText(["3", "3"]);
});

test("the SQL that buttons and dialogs write runs", async ({ lab, page }) => {
  const dialog = page.getByRole("dialog");
  await build(lab);
  for (const [word, ...buttons] of [
    ["stage", "List its files"],
    ["stream", "Show its rows"],
    ["task", "Resume", "Execute now", "Suspend"],
    ["copy", "Refresh now", "Suspend"],
  ]) {
    await select(lab, word);
    await shows(lab.rows.getByRole("heading"), word);
    for (const name of buttons) await succeeds(lab, lab.rows.getByRole("button", { name }));
  }
  await lab.button("Why is it late?").click();
  await shows(dialog, "copy");
  await succeeds(lab, dialog.getByRole("button", { name: /^Resume/ }));

  await lab.button("Tune").click();
  await expect(dialog).toContainText(/Ran \d+ trials/);
  await shows(dialog, "copy");
  await succeeds(lab, dialog.getByRole("button", { name: /^Apply/ }));

  await lab.paste(`CREATE OR REPLACE DYNAMIC TABLE ${copy} TARGET_LAG = '1 hour' WAREHOUSE = ${house}
    AS SELECT ${column} FROM ${source};`);
  await lab.button("Preview").click();
  await shows(dialog.getByRole("table"), "copy", "role");
  await succeeds(lab, dialog.getByRole("button", { name: "Run 1 statement" }));

  await lab.add(`CREATE DYNAMIC TABLE more TARGET_LAG = '1 hour' WAREHOUSE = ${name("absent")}
    AS SELECT id FROM ${source};`);
  await shows(lab.results, "absent");
  await succeeds(lab, lab.button("Fix and continue"));
  await lab.button(/^Account/).click();
  const warehouses = lab.account.getByRole("combobox", { name: "Warehouse" });
  const value = await warehouses.getByRole("option", { name: "=house" }).getAttribute("value");
  await lab.runs(async () => void (await warehouses.selectOption({ value: value ?? "" })));
  await lab.add(`SELECT CURRENT_WAREHOUSE() = ${string("house")} AS same;`);
  await expect(lab.results.getByRole("cell")).toHaveText(["TRUE"]);
});

test("no cell of a CSV file is a formula, and the file comes back as text", async ({ lab, page }) => {
  /** @param {string} word */
  const field = (word) => `"'${hostile(word).replaceAll('"', '""')}"`;
  const csv = (/** @type {Locator} */ pane) => download(pane.getByRole("button", { name: "Download CSV" }).last());
  await build(lab);
  const table = await csv(lab.rows);
  expect(String(table.bytes)).toBe(`ID,${field("column")}\n1,${field("value")}\n`);
  expect(table.name).toMatch(/^[^/\\<>\n]+\.csv$/);
  await lab.add(`SELECT '+1' AS "@a", '-1+1' AS "-b", '\\t=1' AS c, ' =1' AS d, 'x;=1' AS e, -1 AS f;`);
  expect(String((await csv(lab.results)).bytes)).toBe(`'@a,'-b,C,D,E,F\n'+1,'-1+1,"'\t=1",' =1,"x;=1",-1\n`);

  await lab.pick("Add data");
  const file = { name: `=file${TAG}'.csv`, mimeType: "text/csv", buffer: table.bytes };
  await page.getByLabel("Choose a file").setInputFiles(file);
  await shows(page.getByRole("dialog"), "file", "value");
  await succeeds(lab, lab.button("Create table"));
  await expect(lab.rows.getByRole("heading")).toContainText("file");
  await shows(lab.rows, "value");
});

test("a workspace keeps it through its list, a file and a link", async ({ lab, page, context }) => {
  await build(lab);
  await shows(lab.button(/^Workspace:/), "copy");
  await lab.pick("All workspaces");
  await lab.button(/^Rename/).click();
  await page.getByRole("textbox", { name: "Name" }).fill(`=name${TAG}" data-made="/../'`);
  await page.keyboard.press("Enter");
  await shows(page.getByRole("dialog"), "name");
  const file = await download(lab.button(/^Download =name/));
  expect(file.name).toBe("name-img-src-x-data-made-data-made.lagline");
  await page.keyboard.press("Escape");

  await lab.button("Share").click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  expect(new URL(link).hash).toMatch(/^#v1\.[\w-]+$/);
  const other = new Playground(await context.newPage());
  await other.open(link);
  await shows(other.rows, "copy", "column", "value");

  const chooser = other.page.waitForEvent("filechooser");
  await other.pick("Open a workspace file");
  await (await chooser).setFiles({ name: file.name, mimeType: "application/json", buffer: file.bytes });
  await shows(other.messages, "name");
  await shows(other.rows, "copy", "column", "value");
});

test("both exports make the same account again", async ({ lab, page }, info) => {
  const dialog = page.getByRole("dialog");
  const save = async () => (await download(dialog.getByRole("button", { name: "Download" }))).bytes;
  const isRebuilt = async () => {
    await lab.add(`INSERT INTO ${source} VALUES (1, ${string("value")}), (2, ${string("dropped")});`);
    await lab.jump("minute");
    await lab.add(`SELECT ${column} = ${string("value")} AS same FROM ${copy};`);
    await expect(lab.results.getByRole("cell")).toHaveText(["TRUE"]);
  };
  await build(lab);
  await lab.pick("Export");
  await shows(dialog, "house", "source", "column", "comment", "stream", "task");
  const script = String(await save());
  await dialog.getByRole("radio", { name: "dbt project" }).check();
  await expect(dialog.getByRole("combobox", { name: "File" })).toBeVisible();
  await shows(dialog, "source");
  const project = unzip(await save());
  await page.keyboard.press("Escape");

  await lab.pick("New workspace");
  await expect(lab.graph).toContainText("No tables yet");
  await lab.runAll(script);
  await expect(lab.results).toContainText("statements ran");
  await shows(lab.graph, "source", "copy", "stream", "task", "stage");
  await isRebuilt();

  for (const [path, text] of project) {
    expect(path).toMatch(/^pipeline(\/\w+)+\.\w+$/);
    const file = join(info.outputPath(), path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  await lab.pick("New workspace");
  await expect(lab.graph).toContainText("No tables yet");
  await lab.pick("Open dbt");
  await dialog.getByLabel("Open a folder").setInputFiles(info.outputPath("pipeline"));
  await shows(dialog.getByRole("list", { name: "Models" }), "copy");
  await dialog.getByRole("button", { name: "dbt run" }).click();
  await expect(lab.messages).toContainText("dbt run created");
  await isRebuilt();
});

embedded("the snippets carry it into a widget and an iframe, and back", async ({ docs, page, context }) => {
  const lab = new Playground(page);
  await lab.open(docs.lagline.url);
  await build(lab);
  await lab.button("Share").click();
  await lab.button("Embed").click();
  const dialog = page.getByRole("dialog", { name: "Embed" });
  await dialog.getByLabel("Timeline").check();
  await expect(dialog.getByRole("link", { name: "Try it" })).toHaveAttribute("href", /timeline/);
  const snippet = (/** @type {string} */ name) => dialog.getByRole("textbox", { name }).inputValue();
  const [element, iframe] = [await snippet("Widget"), await snippet("Iframe")];

  await docs.open(iframe);
  const framed = page.frameLocator("iframe");
  await shows(framed.getByRole("region", { name: "Rows" }), "copy", "column", "value");
  await expect(framed.locator("[data-made]")).toHaveCount(0);

  await docs.open(element);
  const widget = docs.widget();
  await widget.see();
  await widget.run();
  await shows(widget.results, "column", "value");
  await shows(widget.graph, "source", "copy", "stream", "task");
  await shows(widget.timeline, "copy", "house");
  const link = widget.element.getByRole("link", { name: "Open in playground" });
  const [tab] = await Promise.all([context.waitForEvent("page"), link.click()]);
  await shows(new Playground(tab).rows, "copy", "column", "value");
});
