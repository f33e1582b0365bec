import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Plugin } from 'esbuild';
import subsetFont from 'subset-font';
import { ICON_NAMES } from '../../webview/icon-names';

const ICON_RULE = /^\.codicon-([\w-]+):before \{ content: "\\(\w+)" \}/gm;

/** Cuts the Codicons stylesheet and its font down to `ICON_NAMES`. */
export const iconFont: Plugin = {
  name: 'icon-font',
  setup: (build) =>
    build.onLoad({ filter: /codicon\.css$/ }, async ({ path }) => {
      const missing = new Set<string>(ICON_NAMES);
      let characters = '';
      const rules = (await readFile(path, 'utf8')).replace(ICON_RULE, (rule, name: string, code: string) => {
        if (!missing.delete(name)) return '';
        characters += String.fromCodePoint(parseInt(code, 16));
        return rule;
      });
      if (missing.size > 0) throw new Error(`Codicons has no icon named ${[...missing].join(', ')}.`);
      const whole = await readFile(join(dirname(path), 'codicon.ttf'));
      const font = await subsetFont(whole, characters, { targetFormat: 'woff2' });
      // Inline, so that no icon appears later than its text.
      const source = `src: url("data:font/woff2;base64,${font.toString('base64')}");`;
      return { contents: rules.replace(/src: url.*/, source), loader: 'css' };
    }),
};
