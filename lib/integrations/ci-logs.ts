// A job's log goes on after the failure, with clean-up and uploads. Only its end reaches the model, so these cut that off.

/** A clean-up step may fail too, but is the cause only if nothing failed before it. */
export function actionsLogToFailure(log: string): string {
  const errors = [...log.matchAll(/^(?:\S+Z )?##\[error\].*$/gm)];
  const cleanUp = log.search(/^(?:\S+Z )?Post job cleanup\.\r?$/m);
  const last = errors.findLast(({ index }) => index < cleanUp) ?? errors.at(-1);
  if (!last) return cleanUp > 0 ? log.slice(0, cleanUp) : log;
  // An error of several lines has a time only on its first.
  const [rest = ''] =
    /^(?:\r?\n(?!\d{4}-\d\d-\d\dT|##\[|Post job).+){0,200}/.exec(log.slice(last.index + last[0].length)) ??
    [];
  return log.slice(0, last.index) + last[0] + rest;
}

const RUNNER_AFTERMATH =
  /section_start:\d+:(?:after_script|archive_cache|upload_artifacts|cleanup_file_variables)/;

/** The runner gives its verdict last, after the uploads, so that line is kept. */
export function gitlabLogToFailure(log: string): string {
  const end = log.search(RUNNER_AFTERMATH);
  const verdict = end > 0 && /ERROR: Job failed.*/.exec(log.slice(end))?.[0];
  return (end > 0 ? `${log.slice(0, end)}\n${verdict || ''}` : log)
    .replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z [0-9a-f]{2}[OE][ +]/gm, '')
    .replace(/section_(?:start|end):\d+:[\w.-]+(?:\[[^\]\n]*\])?\r?/g, '');
}

export function pipelinesLogToFailure(log: string): string {
  const end = log.search(
    /^(?:Skipping cache upload for failed step|Searching for (?:test report files|files matching artifact))/m,
  );
  return end > 0 ? log.slice(0, end) : log;
}
