import { GREETER } from './greeter.ts';
import { Repo } from './repo.ts';

/** A repository on a fake forge, and the things that teammates do to it. */
export class TeamRepo {
  constructor(
    readonly forge,
    files = GREETER,
  ) {
    this.project = `team/app-${++forge.lastId}`;
    this.local = Repo.create(files);
    this.remote = forge.host(this.local, this.project);
  }

  get pull() {
    return this.forge.pulls.findLast(({ project }) => project === this.project);
  }

  /** The commit of each branch. */
  heads() {
    const rows = this.remote.git('for-each-ref', '--format=%(refname:short) %(objectname)', 'refs/heads');
    return Object.fromEntries(
      rows
        .split('\n')
        .filter(Boolean)
        .map((row) => row.split(' ')),
    );
  }

  filesOn(ref) {
    return this.remote.git('ls-tree', '-r', '--name-only', ref).split('\n');
  }

  checkOut(commit) {
    this.local.git('fetch', this.remote.path, commit);
    this.local.git('reset', '--hard', 'FETCH_HEAD');
  }

  /** Commits on top of `onto`, and forces the branch there. */
  push(branch, files, onto = branch) {
    this.checkOut(this.remote.git('rev-parse', onto));
    const commit = this.local.commit(files);
    this.local.git('push', '--force', this.remote.path, `HEAD:refs/heads/${branch}`);
    return commit;
  }
}
