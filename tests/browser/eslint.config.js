import js from "@eslint/js";

export default [
  js.configs.recommended,
  // The type checker finds undefined names, and knows what browsers and Node.js define.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["offline/export/page/assets/**/*.js"],
    rules: {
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
