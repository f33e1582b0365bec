import { readFile } from 'node:fs/promises';
import type { BuildOptions, Plugin } from 'esbuild';
import { iconFont } from './icon-font';
import { ROOT } from './project';

/** Imports that are bundles of their own, so that each loads on first use. */
const LAZY_IMPORTS: Record<string, string> = {
  './editor/skillet': './editor.js',
  './editor/background': './background.js',
  './skills/language-client': './language-client.js',
  '../../core/chat/export': './export.js',
  './skill-client': './skill-client.js',
  '../../host/mcp/skill-client': './skill-client.js',
  './languages': './languages.js',
  './mermaid': './mermaid.js',
  './typeset': './typeset.js',
};

const lazyBundles: Plugin = {
  name: 'lazy-bundles',
  setup: (build) =>
    build.onResolve({ filter: /^\./ }, ({ path }) =>
      LAZY_IMPORTS[path] ? { path: LAZY_IMPORTS[path], external: true } : undefined,
    ),
};

/** For each `import *` of a CommonJS module, esbuild copies all its exports at run time, which takes 0.5 ms for `vscode`. */
const requireVscode: Plugin = {
  name: 'require-vscode',
  setup: (build) =>
    build.onLoad({ filter: /src[\\/](?:extension|editor[\\/].+)\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(
        /^import \* as vscode from 'vscode';/m,
        "import vscode = require('vscode');",
      ),
      loader: 'ts',
    })),
};

export function bundles(mode: 'release' | 'profile' | 'debug'): BuildOptions[] {
  const common = {
    absWorkingDir: ROOT,
    bundle: true,
    minify: mode === 'release',
    sourcemap: mode === 'debug',
    metafile: true,
  };
  const node = {
    ...common,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    outdir: 'dist',
    // The last two are optional native helpers of `ws`.
    external: ['vscode', 'bufferutil', 'utf-8-validate'],
    // The CommonJS builds of some libraries cannot be bundled.
    mainFields: ['module', 'main'],
  } satisfies BuildOptions;
  const webview = { ...common, outdir: 'dist/webview', format: 'esm', target: 'es2022' } satisfies BuildOptions;
  return [
    {
      ...node,
      entryPoints: {
        extension: 'src/extension.ts',
        editor: 'src/editor/skillet.ts',
        background: 'src/editor/background.ts',
        'language-client': 'src/editor/skills/language-client.ts',
        export: 'src/core/chat/export.ts',
        'language-server': 'src/cli/language-server/main.ts',
        'skill-client': 'src/host/mcp/skill-client.ts',
        'demo-agent': 'src/cli/demo/main.ts',
        'mcp-relay': 'src/cli/mcp-relay.ts',
        watchdog: 'src/cli/watchdog.ts',
      },
      // The extension host offers `vscode` only to `require`.
      supported: { 'dynamic-import': false },
      plugins: [lazyBundles, requireVscode],
    },
    { ...node, entryPoints: { cli: 'src/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } },
    {
      ...webview,
      entryPoints: {
        main: 'webview/main.ts',
        compare: 'webview/compare/main.ts',
      },
      // What both pages use is in one file, which keeps the VSIX small.
      splitting: true,
      chunkNames: 'shared',
      plugins: [lazyBundles, iconFont],
    },
    // This one is put into the page's HTML.
    { ...webview, format: 'iife', entryPoints: { early: 'webview/early/main.ts' } },
    {
      ...webview,
      entryPoints: {
        languages: 'webview/markdown/languages.ts',
        mermaid: 'webview/markdown/mermaid.ts',
        typeset: 'webview/markdown/typeset.ts',
        evals: 'webview/evals/main.ts',
        early: 'webview/styles/early.css',
        katex: 'katex/dist/katex.css',
      },
      // The page may use only inline fonts, and needs only one of KaTeX's three formats.
      loader: { '.woff2': 'dataurl', '.woff': 'empty', '.ttf': 'empty' },
    },
  ];
}
