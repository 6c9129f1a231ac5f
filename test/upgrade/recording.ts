import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import Sqlite from 'libsql';
import { scratchFolder } from '../support/files.ts';

/** Writes every history, the database, and what the API answers for these paths and for each task. */
export async function saveRecording(system, name, paths) {
  const folder = join(import.meta.dirname, name);
  mkdirSync(folder);
  const write = (file, content) => writeFileSync(join(folder, `${file}.gz`), gzipSync(content, { level: 9 }));

  const histories = [];
  for await (const { workflowId, runId, type, taskQueue } of system.temporal.workflow.list()) {
    // The other recording runs on the same server.
    if (taskQueue !== system.env.HULA_TASK_QUEUE) continue;
    const history = await system.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    histories.push({
      workflowId,
      type,
      history: JSON.parse(historyToJSON(history).replaceAll(`@${hostname()}`, '@worker')),
    });
  }
  write('histories.json', JSON.stringify(histories));

  const answers = {};
  for (const { id, revision } of (await system.request('GET', '/tasks')).body.tasks) {
    const revisions = Array.from({ length: revision }, (_, index) => `/revisions/${index + 1}`);
    paths.push(...['', '/events', '/diff', ...revisions].map((rest) => `/tasks/${id}${rest}`));
  }
  for (const path of paths) answers[path] = (await system.request('GET', path)).body;
  write('answers.json', JSON.stringify(answers));

  const copy = join(scratchFolder(), 'hula.db');
  const database = new Sqlite(join(system.home, 'hula.db'));
  database.prepare('VACUUM INTO ?').run([copy]);
  database.close();
  write('hula.db', readFileSync(copy));
}
