// Compiles the source, copies the grammars, and bundles the page and the workflows, all into dist/.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build as buildPage } from 'vite';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

mkdirSync('dist/grammars');
const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
for (const name of Object.keys(devDependencies).filter((dependency) => dependency.includes('tree-sitter-'))) {
  const folder = join('node_modules', name);
  for (const file of readdirSync(folder).filter((entry) => entry.endsWith('.wasm'))) {
    copyFileSync(join(folder, file), join('dist/grammars', file));
  }
}

await buildPage({ root: 'web', logLevel: 'warn' });

// Temporal's bundler touches fs.F_OK, which Node 24 warns of.
process.noDeprecation = true;

const modulesIn = (folder, pattern) =>
  readdirSync(folder)
    .filter((file) => pattern.test(file))
    .map((file) => resolve(folder, file));

// Written last: its presence tells that the build is whole.
const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  payloadConverterPath: resolve('dist/workflows/payload-converter.js'),
  // These have no state, so all workflows share them. Otherwise each would load its own copy, at over a megabyte.
  preloadModules: [
    ...modulesIn('dist/contracts', /\.js$/),
    ...modulesIn('dist/workflows/issue', /^commands-v\d+\.js$/),
  ],
  logger: new DefaultLogger('WARN'),
});
writeFileSync('dist/workflow-bundle.js', code);
