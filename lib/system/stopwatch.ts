/** Measures work: the time since it was made, less the waits that it is told of. */
export class Stopwatch {
  private readonly startedAt = performance.now();
  private lastWaitEndedAt = this.startedAt;
  private waited = 0;

  /** For a wait that has just ended. Waits may overlap, and no moment is taken off twice. */
  takeOff(milliseconds: number): void {
    const now = performance.now();
    this.waited += Math.min(milliseconds, now - this.lastWaitEndedAt);
    this.lastWaitEndedAt = now;
  }

  get milliseconds(): number {
    return performance.now() - this.startedAt - this.waited;
  }
}
