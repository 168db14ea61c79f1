import js from "@eslint/js";
import globals from "globals";

export default [
  {ignores: [".venv/", "build/", "dist/"]},
  js.configs.recommended,
  {
    rules: {
      curly: ["error", "multi-line"],
      eqeqeq: ["error", "always", {null: "ignore"}],
      "max-lines": ["error", 400],
      "no-sequences": ["error", {allowInParentheses: false}],
      "no-var": "error",
      "object-shorthand": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["app/static/**/*.js"],
    languageOptions: {globals: {...globals.browser, Bokeh: "readonly"}},
    // These globals have common variable names, so a use of one is probably an undeclared variable.
    rules: {
      "no-restricted-globals": ["error", "event", "length", "name", "status", "toolbar", "top"],
    },
  },
  {
    files: ["app/static/core/**/*.js"],
    rules: {
      "no-restricted-imports": [
        "error",
        {patterns: [{regex: "^\\.\\./", message: "core/ imports only core/."}]},
      ],
    },
  },
  {files: ["tests/static/**/*.js"], languageOptions: {globals: globals.node}},
];
