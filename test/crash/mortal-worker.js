// The real worker, which kills itself once at each activity that CRASH_AT names: before its effect, or after it and before it reports.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSettings } from '../../dist/lib/config/settings.js';
import { openStore } from '../../dist/lib/store/store.js';
import { createLogger } from '../../dist/lib/system/log.js';
import { installRuntime, startWorker } from '../../dist/worker/worker.js';

const { CRASH_AT, CRASH_LOG } = process.env;

function dieOnce(moment, { activityType, activityId, workflowExecution }) {
  const point = `${moment} ${activityType}`;
  const mark = join(CRASH_LOG, `${point} ${activityId} ${workflowExecution.workflowId}`);
  if (!new RegExp(`^(${CRASH_AT})$`).test(point) || existsSync(mark)) return;
  writeFileSync(mark, '');
  process.kill(process.pid, 'SIGKILL');
}

const interceptor = ({ info }) => ({
  inbound: {
    async execute(input, next) {
      dieOnce('before', info);
      const result = await next(input);
      dieOnce('after', info);
      return result;
    },
  },
});

const logger = createLogger('worker', 'warn');
installRuntime(logger);
const worker = await startWorker(await openStore(loadSettings()), loadSettings, logger, {
  activity: [interceptor],
});
await worker.stopped;
