// The same browser as for the site, on docs sites that are built by the recipes in docs/embedding.md.
import { defineConfig } from "@playwright/test";
import site from "../browser/playwright.config.js";

// A step that runs beside this one would empty a shared folder.
export default defineConfig({ ...site, outputDir: "../../target/playwright-recipes", timeout: 900_000 });
