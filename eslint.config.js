import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc checks names, and knows the browser's.
      "no-undef": "off",
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
      "max-len": ["error", { code: 100 }],
    },
  },
];
