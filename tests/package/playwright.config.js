// The same browser as for the site, on the tests of the package.
import { defineConfig } from "@playwright/test";
import site from "../browser/playwright.config.js";

export default defineConfig({ ...site, testIgnore: "app/**" });
