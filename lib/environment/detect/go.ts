import { type Ecosystem, nameIn } from './project.ts';

const SOURCES = /\.go$/;

/** A module counts as one package. Go's build cache skips the parts that a change does not affect. */
export const go: Ecosystem = {
  manifests: /(^|\/)go\.mod$/,
  sources: SOURCES,
  findProjects: (files) =>
    files.foldersWith(/^go\.mod$/).map((folder) => ({
      folder,
      packages: [{ folder, name: folder, needs: [] }],
      commandsFor: () => ({
        setup: [
          { run: 'go mod download', folder },
          { run: "go vet ./... && go test -run '^$' ./...", folder, isBuild: true },
        ],
        fixers: [{ run: 'gofmt -w {files}', folder, files: SOURCES }],
        checks: [
          { name: nameIn('gofmt', folder), run: 'gofmt -l .', folder, failsOn: '\\S' },
          { name: nameIn('go vet', folder), run: 'go vet ./...', folder },
          { name: nameIn('go test', folder), run: 'go test -vet=off ./...', folder, isTest: true },
        ],
      }),
    })),
};
