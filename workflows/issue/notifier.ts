import {
  ActivityCancellationType,
  ActivityFailure,
  CancellationScope,
  condition,
  isCancellation,
  patched,
} from '@temporalio/workflow';
import type { TaskState } from '../../contracts/state.ts';
import { steps } from '../activities.ts';
import type { Recorder } from './recorder.ts';

const TRY_AGAIN_AFTER = '30 minutes';
const TRIES_AFTER_THE_END = 48;
const PAUSE_GRACE = '3 seconds';

/** Notifies the tracker, the pull request and the webhooks of recorded events, in the background. The task never waits for them. */
export class Notifier {
  private isDue = false;
  private isPaused = false;
  private sending: CancellationScope | undefined;
  private failures = 0;

  constructor(
    private readonly state: Readonly<TaskState>,
    private readonly recorder: Recorder,
  ) {}

  touch(): void {
    const { setup, hasFurtherRounds, pullRequest } = this.state;
    this.isDue ||=
      setup.hasNotifications || hasFurtherRounds || (!!pullRequest && patched('gates-on-pull-request'));
  }

  get isSettled(): boolean {
    return !this.sending && (!this.isDue || this.isPaused);
  }

  /** Runs `work` with nothing being sent. A tracker that is down is not waited for: what is unsent stays due, in the next run too. */
  async whilePaused(work: () => Promise<void>): Promise<void> {
    this.isPaused = true;
    if (!(await condition(() => this.isSettled, PAUSE_GRACE))) this.sending?.cancel();
    await work();
    this.isPaused = false;
  }

  /** Once the workflow has returned nobody would try again, so it stays for a while if something is unsent. */
  async finish(): Promise<void> {
    const limit = this.failures + TRIES_AFTER_THE_END;
    await condition(() => this.isSettled && (this.failures === 0 || this.failures >= limit));
  }

  run(): Promise<never> {
    this.touch();
    return Promise.race([this.sendWhenDue(), this.followWork()]);
  }

  /** Work that begins notifies nobody, but it changes the status comment and ends a gate's. */
  private async followWork(): Promise<never> {
    const { state } = this;
    const position = (): string => `${state.stage} ${state.status} ${!!state.isQueued}`;
    for (;;) {
      const seen = position();
      await condition(() => position() !== seen);
      const hasComments = state.setup.ticket || state.pullRequest;
      if (hasComments && state.status === 'working' && patched('status-comment')) this.touch();
    }
  }

  private async sendWhenDue(): Promise<never> {
    for (;;) {
      await condition(() => this.isDue && !this.isPaused && this.recorder.isSettled);
      this.isDue = false;
      this.sending = new CancellationScope();
      const isDone = await this.sending.run(() => this.send());
      this.sending = undefined;
      this.failures = isDone ? 0 : this.failures + 1;
      if (isDone) continue;

      await condition(() => this.isDue, TRY_AGAIN_AFTER);
      this.isDue = true;
    }
  }

  private send(): Promise<boolean> {
    // Two senders at once could both find a comment missing, and both post it.
    const options = { cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED };
    return steps('Notify people', options)
      .announce()
      .catch((error) =>
        error instanceof ActivityFailure || isCancellation(error) ? false : Promise.reject(error),
      );
  }
}
