import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    languageOptions: {globals: globals.browser},
    plugins: {'@stylistic': stylistic},
    rules: {'eqeqeq': 'error', '@stylistic/max-len': ['error', 110]},
  },
];
