import { ActivityFailure, condition } from '@temporalio/workflow';
import type { TaskState } from '../../contracts/state.ts';
import { steps } from '../activities.ts';
import type { Recorder } from './recorder.ts';

const TRY_AGAIN_AFTER = '30 minutes';
const TRIES_AFTER_THE_END = 48;

/** Tells the tracker, the pull request and the webhooks what is on the record, in the background. The task never waits for them. */
export class Notifier {
  private isDue = false;
  private isBusy = false;
  private failures = 0;

  constructor(
    private readonly state: TaskState,
    private readonly recorder: Recorder,
  ) {}

  touch(): void {
    // A pull request hears only of the revisions after its first.
    this.isDue ||= this.state.setup.isAnnounced || this.state.parents !== null;
  }

  get isSettled(): boolean {
    return !this.isDue && !this.isBusy;
  }

  /** Once the workflow has returned nobody would try again, so it stays for a while if something is untold. */
  async finish(): Promise<void> {
    const limit = this.failures + TRIES_AFTER_THE_END;
    await condition(() => this.isSettled && (this.failures === 0 || this.failures >= limit));
  }

  async run(): Promise<never> {
    this.touch();
    for (;;) {
      await condition(() => this.isDue && this.recorder.isSettled);
      [this.isDue, this.isBusy] = [false, true];
      const isDone = await steps(this.state, 'Tell people')
        .announce()
        .catch((error) => (error instanceof ActivityFailure ? false : Promise.reject(error)));
      this.isBusy = false;
      this.failures = isDone ? 0 : this.failures + 1;
      if (isDone) continue;

      await condition(() => this.isDue, TRY_AGAIN_AFTER);
      this.isDue = true;
    }
  }
}
