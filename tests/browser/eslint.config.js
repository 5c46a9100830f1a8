import js from "@eslint/js";

export default [
  js.configs.recommended,
  // The type checker finds undefined names, and knows what browsers and Node.js define.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["offline/export/page/assets/*.js"],
    // The page's scripts share one scope, so a name may be used only by another file.
    languageOptions: { sourceType: "script" },
    rules: {
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from a profile must stay text.",
        })),
      ],
    },
  },
];
