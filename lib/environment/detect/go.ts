import { shellWord } from '../../system/shell.ts';
import { wordsOf } from './ci/shell.ts';
import { type CiTesting, commandOf, optionsOf, runnerWords } from './ci/testing.ts';
import type { RepoFiles } from './files.ts';
import { makeRules } from './makefile.ts';
import { type Ecosystem, nameIn, type Project } from './project.ts';

const SOURCES = /\.go$/;
const OUT_OF_DATE = 'missing go\\.sum entry|updates to go\\.mod needed|no required module provides';

/** CI usually downloads these as binaries. They are built from their modules instead. */
const MIGRATORS: Record<string, { module: string; command: string; tags?: string }> = {
  migrate: {
    module: 'github.com/golang-migrate/migrate/v4',
    command: '/cmd/migrate',
    tags: 'postgres,pgx5,mysql,mongodb',
  },
  goose: { module: 'github.com/pressly/goose/v3', command: '/cmd/goose' },
  dbmate: { module: 'github.com/amacneil/dbmate/v2', command: '' },
};

/** Installs the Go programs that CI's preparation calls. */
function toolInstalls(manifest: string, { preparation, innerPreparation, earlier }: CiTesting): string[] {
  const programs = new Set([...preparation.flat(), ...innerPreparation].map(({ run }) => wordsOf(run)[0]));
  const installs = earlier.map(commandOf).filter((run) => /^go install [\w\s'",=./@-]+$/.test(run));
  return [...programs].flatMap((program = '') => {
    const own = installs.find((run) => new RegExp(`/${program.replace(/\W/g, '.')}(/v\\d+)?@`).test(run));
    const known = Object.hasOwn(MIGRATORS, program) && MIGRATORS[program];
    if (own || !known) return own ?? [];
    const required = manifest.split('\n').find((line) => line.includes(`${known.module} v`));
    const version = / (v[\w.-]+)/.exec(required ?? '')?.[1] ?? 'latest';
    return `go install ${known.tags ? `-tags ${known.tags} ` : ''}${known.module}${known.command}@${version}`;
  });
}

/** A module that embeds a front end's build does not compile without one, so its Makefile often makes empty files. */
function placeholders(files: RepoFiles, folder: string): string[] {
  return [...makeRules(files, folder).values()].flatMap(({ needs, recipe }) => {
    const isPlain = recipe.every((line) => /^(mkdir -p|touch)( +\w[\w./-]*)+ *$/.test(line));
    const makesPages = recipe.some((line) => /^touch .*\.(html|js)\b/.test(line));
    return isPlain && makesPages && !needs.some(Boolean) ? recipe.join(' && ') : [];
  });
}

function projectAt(files: RepoFiles, folder: string): Project {
  const manifest = files.text(folder, 'go.mod');
  const oldest = /^go +(\d+\.\d+(\.\d+)?)/m.exec(manifest)?.[1];
  return {
    folder,
    packages: [{ folder, name: folder, needs: [] }],
    needs: () => ({
      runtimes: { go: [oldest && `>=${oldest}`] },
      packages: [],
      dependencies: manifest.replace(/.*\/\/ indirect/g, ''),
    }),
    commandsFor(_, ci) {
      const words = runnerWords(ci, folder);
      const tags = optionsOf(words, /^--?tags$/)
        .map((option) => ` ${option}`)
        .join('');
      const options = optionsOf(words, /^-(p|skip)$/, /^--?short$/)
        .map((option) => ` ${option}`)
        .join('');
      return {
        setup: [
          ...['go mod download', ...toolInstalls(manifest, ci), ...placeholders(files, folder)].map(
            (run) => ({ run, folder }),
          ),
          { run: `go vet${tags} ./... && go test${tags} -run '^$' ./...`, folder, isBuild: true },
        ],
        lockers: [{ run: 'go mod tidy', folder }],
        lockCheck: /^require\b/m.test(manifest)
          ? {
              run: `go list -e -deps -test -f ${shellWord('{{with .Error}}{{.}}{{end}}')} ./...`,
              failsOn: OUT_OF_DATE,
            }
          : undefined,
        fixers: [{ run: 'gofmt -w {files}', folder, files: SOURCES }],
        checks: [
          { name: nameIn('gofmt', folder), run: 'gofmt -l .', folder, failsOn: '\\S' },
          { name: nameIn('go vet', folder), run: `go vet${tags} ./...`, folder },
          {
            name: nameIn('go test', folder),
            run: `go test -v -vet=off${tags}${options} ./...`,
            folder,
            isTest: true,
          },
        ],
      };
    },
  };
}

/** A module counts as one package. Go's build cache skips the parts that a change does not affect. */
export const go: Ecosystem = {
  name: 'go',
  manifests: /(^|\/)go\.mod$/,
  sources: SOURCES,
  runner: /^(go test|gotestsum|ginkgo)\b/,
  findProjects: (files) => files.foldersWith(/^go\.mod$/).map((folder) => projectAt(files, folder)),
};
