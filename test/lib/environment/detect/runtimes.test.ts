import { expect, test } from 'vitest';
import { detectIn, GO, NODE, PYTHON, workflow } from '../../../support/detection.ts';

const setUpWith = (input, versions, run) =>
  workflow([{ uses: 'actions/setup@v4', with: { [input]: `\${{ matrix.v }}` } }, run], {
    strategy: { matrix: { v: versions } },
  });
const withManifest = (fields) => ({ 'package.json': { ...NODE['package.json'], ...fields } });
const CRATE = '[package]\nname = "shop"\n';

test.each([
  ['nothing', NODE, { node: '*' }],
  ['.nvmrc', { ...NODE, '.nvmrc': '\uFEFFv22.11.0\r\n' }, { node: '22' }],
  ['a release name', { ...NODE, '.nvmrc': 'lts/iron' }, { node: '20' }],
  ['the latest long-term release', { ...NODE, '.node-version': 'lts/*' }, { node: '>=22' }],
  [
    '.tool-versions',
    { ...NODE, ...PYTHON, '.tool-versions': 'nodejs 24.1.0\npython 3.10.4' },
    { node: '24', python: '3.10' },
  ],
  [
    'engines within a matrix',
    { ...withManifest({ engines: { node: '>=22.18' } }), ...setUpWith('node-version', [20, 22], 'npm test') },
    { node: '>=22.18.0 <23.0.0' },
  ],
  [
    'a pnpm that needs a later Node',
    { ...withManifest({ packageManager: 'pnpm@11.0.1' }), '.nvmrc': '20' },
    { node: '>=22.13' },
  ],
  ['Bun', withManifest({ packageManager: 'bun@1.2.5' }), { node: '*', bun: '>=1.2' }],
  [
    'requires-python',
    { ...PYTHON, 'pyproject.toml': '[project]\nrequires-python = ">3.12, <4"' },
    { python: '>=3.12 <4' },
  ],
  [
    "Poetry's range",
    { ...PYTHON, 'pyproject.toml': '[tool.poetry.dependencies]\npython = "~3.9"' },
    { python: '3.9' },
  ],
  [
    'a matrix with PyPy',
    { ...PYTHON, ...setUpWith('python-version', ['pypy3.9', '3.10', '3.13'], 'pytest') },
    { python: '>=3.10 <=3.13' },
  ],
  ['a Dockerfile alone', { ...PYTHON, Dockerfile: 'FROM python:3.8-slim' }, { python: '3.8' }],
  ['go.mod', GO, { go: '>=1.24.2' }],
  ["a pom's old language level", { 'pom.xml': '<source>1.7</source>' }, { java: '>=8 <20' }],
  ["Gradle's toolchain", { 'build.gradle.kts': 'kotlin { jvmToolchain(21) }' }, { java: '21' }],
  ['a Rust edition', { 'Cargo.toml': `${CRATE}edition = "2024"\nrust-version = "1.70"` }, { rust: '>=1.85' }],
  [
    'rust-toolchain.toml',
    { 'Cargo.toml': CRATE, 'rust-toolchain.toml': '[toolchain]\nchannel = "1.90.0"' },
    { rust: '1.90' },
  ],
  ['nonsense', { ...withManifest({ engines: { node: 'any; rm -rf' } }), '.nvmrc': '$(id)' }, { node: '*' }],
])('the runtimes for %s', async (_name, files, runtimes) => {
  expect((await detectIn(files)).runtimes).toEqual(runtimes);
});

test.each([
  [
    'apt in CI',
    {
      ...NODE,
      ...workflow([
        'sudo apt-get install -y libxml2-dev zlib1g-dev unheard-of',
        'npm test',
        'sudo apt install jq',
      ]),
    },
    ['libxml2', 'pkg-config', 'zlib'],
  ],
  [
    'a requirement that is built from C',
    { ...PYTHON, 'requirements.txt': 'mysqlclient==2.2\n' },
    ['mariadb-connector-c', 'pkg-config'],
  ],
  [
    'requirements that bring their library',
    { ...PYTHON, 'requirements.txt': 'psycopg2-binary\npsycopg[binary,pool]\n' },
    [],
  ],
  [
    "Cargo's linker for Linux",
    {
      'Cargo.toml': CRATE,
      '.cargo/config.toml':
        '[target.x86_64-unknown-linux-gnu]\nlinker = "clang"\nrustflags = ["-Clink-arg=-fuse-ld=mold"]\n[target.x86_64-pc-windows-msvc]\nlinker = "lld-link"',
    },
    ['clang', 'mold'],
  ],
  ['Maven with no wrapper', { 'pom.xml': '' }, ['maven']],
  [
    'a test script that starts Redis',
    { ...NODE, 't.sh': 'redis-server --daemonize yes\njest', ...workflow(['./t.sh']) },
    ['redis-server'],
  ],
])('the packages for %s', async (_name, files, packages) => {
  expect(await detectIn(files)).toMatchObject({
    packages,
    services: expect.toSatisfy((all) => Object.keys(all).length === 0),
  });
});

test.each([
  [
    '// Ours\n{ "image": "example.com/dev:1", "privileged": true, "initializeCommand": "id", }',
    'example.com/dev:1',
  ],
  ['{ "image": "oci-archive:/etc/passwd" }', undefined],
  [`{ "image": "\${localEnv:IMAGE}" }`, undefined],
  ['}{', undefined],
])('the image of the dev container %s', async (text, image) => {
  const found = await detectIn({ ...NODE, '.devcontainer/devcontainer.json': text });
  expect(found).toEqual({ ...(await detectIn(NODE)), image });
});
