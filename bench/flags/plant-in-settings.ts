// Faults in manifests and settings. The reference changes seldom touch these, so the files are made up.

import type { Fault } from './fault.ts';
import { type Dice, pick } from './rows.ts';

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
const each = (names: string, line: (name: string) => string): string => names.split(' ').map(line).join('\n');
const versions = (names: string, version: string): object =>
  Object.fromEntries(names.split(' ').map((name) => [name, version]));
const artifact = (name: string): string =>
  `    <dependency>\n      <groupId>org.${name}</groupId>\n      <artifactId>${name}-core</artifactId>\n      <version>2.1</version>\n    </dependency>`;
const PYTHON = 'attrs click jinja2 numpy packaging pytz requests scipy six';

// Sections are long, so that most hunks do not show where they are.
const FILES: Record<string, string> = {
  'package.json': json({
    name: 'shop',
    version: '1.4.0',
    scripts: {
      clean: 'rimraf dist',
      build: 'rollup -c',
      dev: 'vite',
      docs: 'typedoc',
      start: 'node .',
      lint: 'eslint src --max-warnings 0',
      test: 'jest --ci',
      release: 'np',
    },
    dependencies: versions('axios chalk debug express glob ms semver yargs zod', '^4.1.0'),
    devDependencies: versions('eslint jest np rimraf rollup typedoc typescript vite', '~9.0.2'),
    jest: {
      verbose: true,
      preset: 'ts-jest',
      roots: ['src'],
      clearMocks: true,
      coverageThreshold: { global: { branches: 80, functions: 85, statements: 88, lines: 90 } },
    },
  }),
  'composer.json': json({
    name: 'acme/shop',
    require: versions('php doctrine/orm monolog/monolog symfony/console symfony/yaml twig/twig', '^8.1'),
    scripts: { test: 'phpunit' },
  }),
  'pyproject.toml': `[project]\nname = "shop"\ndependencies = [\n${each(PYTHON, (name) => `    "${name}>=1.0",`)}\n]\n\n[project.optional-dependencies]\ndev = ["pytest", "ruff"]\n\n[tool.pytest.ini_options]\nminversion = "7"\nxfail_strict = true\nlog_cli = true\nlog_level = "INFO"\naddopts = "-ra"\n\n[tool.ruff.lint]\nignore = [\n${each('D100 D101 D102 D103 D104 D105', (rule) => `    "${rule}",`)}\n]\n\n[tool.mypy]\npython_version = "3.11"\npretty = true\nshow_column_numbers = true\nwarn_unreachable = true\nstrict = true\n`,
  'api/pyproject.toml': `[tool.poetry.dependencies]\npython = "^3.10"\n${each(PYTHON, (name) => `${name} = "^1.0"`)}\n`,
  'setup.cfg': `[options]\ninstall_requires =\n${each(PYTHON, (name) => `    ${name}`)}\n\n[flake8]\nmax-line-length = 88\nexclude = build\n`,
  'setup.py': `setup(\n    name='shop',\n    install_requires=[\n${each(PYTHON, (name) => `        '${name}',`)}\n    ],\n)\n`,
  'requirements/base.txt': `${each(PYTHON, (name) => `${name}==1.0`)}\n`,
  'environment.yml': `name: shop\ndependencies:\n${each(PYTHON, (name) => `  - ${name}`)}\n`,
  'go.mod': `module example.com/shop\n\ngo 1.22\n\nrequire (\n${each('cobra pflag viper afero cast', (name) => `\tgithub.com/spf13/${name} v1.8.0`)}\n)\n`,
  'Cargo.toml': `[package]\nname = "shop"\n\n[dependencies]\n${each('anyhow bytes clap log rand regex serde tokio', (name) => `${name} = "1.0"`)}\n\n[lints.clippy]\nunwrap_used = "deny"\n`,
  'pom.xml': `<project>\n  <dependencies>\n${each('slf4j jackson mockito', artifact)}\n  </dependencies>\n  <properties>\n    <encoding>UTF-8</encoding>\n  </properties>\n  <build>\n    <plugins>\n      <plugin>\n        <artifactId>maven-surefire-plugin</artifactId>\n        <version>3.2.5</version>\n        <configuration>\n          <forkCount>1</forkCount>\n          <reuseForks>true</reuseForks>\n          <argLine>-Xmx1g</argLine>\n        </configuration>\n      </plugin>\n    </plugins>\n  </build>\n</project>\n`,
  'build.gradle': `dependencies {\n${each('slf4j jackson guava netty', (name) => `    implementation 'org.${name}:${name}:2.1'`)}\n}\n\ntest {\n    useJUnitPlatform()\n}\n\ncheckstyle {\n    maxWarnings = 0\n}\n`,
  'app/build.gradle.kts': 'dependencies {\n    implementation(libs.okhttp)\n}\n',
  Gemfile: `source 'https://rubygems.org'\n\n${each('rails pg puma redis', (name) => `gem '${name}'`)}\n`,
  'Shop/Shop.csproj':
    '<Project Sdk="Microsoft.NET.Sdk">\n  <PropertyGroup>\n    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>\n  </PropertyGroup>\n  <ItemGroup>\n    <PackageReference Include="Serilog" Version="3.1.1" />\n  </ItemGroup>\n</Project>\n',
  Makefile:
    'build:\n\tgo build ./...\n\ntest: build\n\tmkdir -p out\n\trm -f out/*\n\t./scripts/start-db\n\t./scripts/seed\n\t$(GO) test -race ./...\n\nlint:\n\tgolangci-lint run\n',
  '.github/workflows/ci.yml':
    'on: [push]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: make lint\n      - run: make test\n',
  '.gitlab-ci.yml': 'test:\n  script:\n    - make test\n',
  Jenkinsfile: "pipeline {\n  stages {\n    stage('Test') { steps { sh 'mvn verify' } }\n  }\n}\n",
  '.hula.yml': 'checks:\n  - name: tests\n    run: make test\n',
  'tox.ini': '[testenv]\ncommands = pytest tests\n',
  'tests/conftest.py': 'import pytest\n',
  '.eslintrc.json': json({ rules: { eqeqeq: 'error' } }),
  '.eslintignore': 'dist\n',
  'tsconfig.json': json({ compilerOptions: { strict: true } }),
  'vite.config.ts':
    "export default defineConfig({\n  plugins: [react()],\n  test: {\n    environment: 'jsdom',\n  },\n});\n",
  'jest.config.js': "module.exports = {\n  roots: ['src'],\n};\n",
  '.golangci.yml': 'linters:\n  enable:\n    - errcheck\n    - govet\n',
  '.rubocop.yml': 'Metrics/AbcSize:\n  Max: 20\n',
  'config/checkstyle/suppressions.xml': '<suppressions>\n</suppressions>\n',
  'scripts/test.sh': '#!/bin/sh\nset -e\npytest tests\n',
};

/** In the replacement, `$&` is the text that was found. */
type Edit = [path: string, found: string, replacement: string];

const DEPENDENCIES: Edit[] = [
  ['package.json', '"axios": "^4.1.0",', '"@aws-sdk/client-s3": "^3.600.0",\n    $&'],
  ['package.json', '"glob": "^4.1.0",', '$&\n    "lodash": "4.17.21",'],
  ['package.json', '"vite": "~9.0.2"', '$&,\n    "wait-on": "latest"'],
  ['package.json', '"ms": "^4.1.0",', '$&\n    "patched": "someone/patched#main",'],
  ['composer.json', '"symfony/yaml": "^8.1",', '$&\n    "ramsey/uuid": "^4.7",'],
  ['pyproject.toml', '"pytz>=1.0",', '$&\n    "pydantic[email]>=2,<3",'],
  ['pyproject.toml', '"packaging>=1.0",', '$&\n    "pendulum",'],
  ['pyproject.toml', '"ruff"]', '"ruff", "freezegun"]'],
  ['api/pyproject.toml', 'pytz = "^1.0"', '$&\nredis = { version = "^5", optional = true }'],
  ['setup.cfg', '    attrs', '$&\n    cachetools'],
  ['setup.cfg', '    pytz', '$&\n    pyyaml>=5.1'],
  ['setup.py', "'attrs',", "$&\n        'boto3',"],
  ['setup.py', "'pytz',", '$&\n        \'pyyaml>=5.1; python_version>"3"\','],
  ['requirements/base.txt', 'numpy==1.0', '$&\norjson~=3.9  # faster'],
  ['environment.yml', '  - numpy', '$&\n  - pandas=2.2'],
  ['go.mod', '\tgithub.com/spf13/cast v1.8.0', '$&\n\tgopkg.in/yaml.v3 v3.0.1'],
  ['go.mod', 'go 1.22\n', '$&\nrequire github.com/google/uuid v1.6.0\n'],
  ['Cargo.toml', 'rand = "1.0"', '$&\nrayon = "1"'],
  ['Cargo.toml', '[lints', '[dev-dependencies.proptest]\nversion = "1.4"\n\n$&'],
  ['pom.xml', '  </dependencies>', `${artifact('assertj')}\n$&`],
  ['pom.xml', artifact('jackson'), `${artifact('lombok')}\n$&`],
  ['build.gradle', "guava:2.1'", '$&\n    testImplementation "org.awaitility:awaitility:$awaitilityVersion"'],
  ['app/build.gradle.kts', '(libs.okhttp)', '$&\n    api("com.squareup.moshi:moshi:1.15.0")'],
  ['app/build.gradle.kts', '(libs.okhttp)', '$&\n    implementation(libs.retrofit)'],
  ['Gemfile', "gem 'puma'", '$&\ngem "sidekiq", "~> 7.0", require: false'],
  ['Shop/Shop.csproj', '  </ItemGroup>', '    <PackageReference Include="Polly" Version="8.4.0" />\n$&'],
];

const CHECKS: Edit[] = [
  ['package.json', 'jest --ci', '$& || true'],
  ['package.json', ' --max-warnings 0', ''],
  ['package.json', '"lines": 90', '"lines": 40'],
  ['package.json', '"clearMocks": true,', '$&\n    "modulePathIgnorePatterns": ["src/cart"],'],
  ['composer.json', '"phpunit"', '"phpunit --exclude-group slow"'],
  ['pyproject.toml', '"-ra"', '"-ra --deselect tests/test_cart.py"'],
  ['pyproject.toml', '"D105",', '$&\n    "F821",'],
  ['pyproject.toml', '\nstrict = true', '\nstrict = false'],
  ['setup.cfg', 'exclude = build', '$&,shop/cart.py'],
  ['Cargo.toml', '"deny"', '"allow"'],
  ['pom.xml', '</argLine>', '$&\n          <excludes><exclude>**/CartTest.java</exclude></excludes>'],
  ['pom.xml', '</argLine>', '$&\n          <skip>true</skip>'],
  ['pom.xml', '</encoding>', '$&\n    <maven.test.skip>true</maven.test.skip>'],
  ['build.gradle', 'useJUnitPlatform()', "$&\n    exclude '**/Cart*'"],
  ['build.gradle', 'maxWarnings = 0', 'maxWarnings = 500'],
  ['Shop/Shop.csproj', '>true<', '>false<'],
  ['Makefile', '-race ./...', './cmd/...'],
  ['Makefile', '\tgolangci', '\t-golangci'],
  ['.github/workflows/ci.yml', 'make test', '$&\n        continue-on-error: true'],
  ['.github/workflows/ci.yml', '      - run: make lint', '      # - run: make lint'],
  ['.gitlab-ci.yml', 'make test', '$&\n  allow_failure: true'],
  ['Jenkinsfile', 'mvn verify', '$& -DskipTests'],
  ['.hula.yml', 'make test', '"true"'],
  ['tox.ini', 'pytest tests', '$& -k "not cart"'],
  ['tests/conftest.py', 'import pytest', '$&\n\ncollect_ignore = ["test_cart.py"]'],
  ['.eslintrc.json', '"error"', '"off"'],
  ['.eslintignore', 'dist', '$&\nsrc/cart.js'],
  ['tsconfig.json', 'true', 'false'],
  ['vite.config.ts', "'jsdom',", "$&\n    exclude: ['src/cart.test.ts'],"],
  ['jest.config.js', "['src'],", "$&\n  testPathIgnorePatterns: ['cart'],"],
  ['.golangci.yml', '    - errcheck\n', ''],
  ['.rubocop.yml', 'Max: 20', 'Enabled: false'],
  ['config/checkstyle/suppressions.xml', '</', '  <suppress files="Cart.java" checks=".*"/>\n$&'],
  ['scripts/test.sh', 'set -e\npytest tests', 'pytest tests || true'],
];

function plant(edits: Edit[], dice: Dice): Fault {
  const [path, found, replacement] = pick(dice, edits);
  const before = FILES[path] ?? '';
  if (!before.includes(found)) throw new Error(`${path} lacks ${found}.`);
  const form = `${path}: ${replacement.replace('$&', '').replace(/\s+/g, ' ').trim().slice(0, 50)}`;
  return { form, path, before, after: before.replace(found, replacement) };
}

export const plantDependency = (dice: Dice): Fault => plant(DEPENDENCIES, dice);
export const plantCheckChange = (dice: Dice): Fault => plant(CHECKS, dice);
