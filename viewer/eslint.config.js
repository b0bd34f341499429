import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(js.configs.recommended, ...typescript.configs.recommended, {
  // Tests run in Node, and hand functions to the browser.
  files: ["**/*.js"],
  languageOptions: { globals: { ...globals.node, ...globals.browser } },
});
