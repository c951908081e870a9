/** The rules for the JavaScript of the player and of the plugins. scripts/lint-js applies them. */

import js from "@eslint/js";
import globals from "globals";

const HTML_PARSING_PROPERTIES = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, sourceType: "module", globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "max-lines": ["error", 250],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-restricted-properties": [
        "error",
        ...HTML_PARSING_PROPERTIES.map((property) => ({ property, message: "Use textContent for users' text." })),
      ],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
