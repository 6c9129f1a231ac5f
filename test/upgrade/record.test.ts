import { expect, onTestFinished, test } from 'vitest';
import { STRATEGIES } from '../../contracts/task.ts';
import { calling, greet, shell, submit } from '../support/agent.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { ANSWERS, changeGreeting, GREETER, httpError, neverAnswer } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';
import { saveRecording } from './recording.ts';

const { RECORD: version } = process.env;
const system = useSystem(() => ({ FORGE_TOKEN }));

const SCRIPT = {
  symbols: ANSWERS.files,
  search: ANSWERS.files,
  reproduce: 'NONE',
  code: {
    from: () =>
      system.requests.at(-1).body.tools ? calling(greet('Helo', 'Hello'), submit()) : ANSWERS.code,
  },
};

test.runIf(version)(
  'records the workflows and the database of this version',
  { timeout: 600_000 },
  async () => {
    const forge = await startFake('github');
    onTestFinished(() => forge.stop());
    const checked = {
      ...GREETER,
      '.hula.yml': 'checks: [{ name: test, run: grep -q -e Hello -e Hi src/greet.js }]',
    };
    const { url: repo } = forge.host(Repo.create(checked), 'team/app');
    system.configure({
      connections: [{ ...forge.connection, projects: ['team/app'], pollEvery: '2s' }],
      strategies: { external: { run: 'sed -i s/Helo/Hello/ src/greet.js' } },
    });

    const start = (request) => system.start({ repo, script: SCRIPT, ...request });
    const approve = async (task, times) => {
      for (let done = 0; done < times; done++) await task.decide('approve');
      await task.atRest();
      return task;
    };

    for (const approvals of [0, 1, 2, 3]) await approve(await start(), approvals);
    for (const strategy of STRATEGIES) {
      const task = await start({ strategy, review: ['code'] });
      expect(await task.atRest(), await task.timeline()).toMatchObject({
        status: 'review',
        code: { strategy },
      });
    }
    await (await start({ script: { files: httpError(401, { message: 'No key' }) } })).until({
      status: 'blocked',
    });
    await (await start({ timers: { remindAfter: '1s', expireAfter: '3s' } })).until({ outcome: 'expired' });

    const thinking = await start({
      strategy: 'swe-agent',
      review: [],
      script: { code: [calling(shell('true')), neverAnswer] },
    });
    await expect.poll(() => thinking.requests('code')).toHaveLength(2);

    const edited = await start();
    await edited.decide('edit', { files: ['src/greet.js', 'README.md'] });
    await edited.send('approve', { revision: 1 });
    await approve(edited, 2);
    await edited.decide('revise', { stage: 'plan', feedback: 'Think again.' });

    for (const approvals of [0, 1]) {
      const task = await approve(
        await start({ script: { code: [ANSWERS.code, changeGreeting('Hello', 'Hi')] } }),
        3,
      );
      forge.comment(forge.pulls.at(-1), 'Shorter.');
      await task.send('wake');
      await task.until({ stage: 'code', status: 'review' });
      if (approvals === 0) continue;
      await approve(task, approvals);
      forge.pulls.at(-1).state = 'merged';
      await task.send('wake');
      await task.until({ outcome: 'merged' });
      await system.request('POST', `/tasks/${task.id}/survey`, {
        ratings: { codeSolves: 5 },
        answers: { benefits: 'Speed.' },
      });
    }

    const issue = forge.addIssue('team/app', { body: 'greet says Helo.' });
    forge.label(issue, 'hula');
    await expect.poll(() => issue.comments.at(-1)?.body).toContain('Review the files');
    forge.comment(issue, '/hula approve');
    await expect.poll(() => issue.comments.at(-1)?.body).toContain('Review the plan');

    system.scripts.set('Never ends', { code: neverAnswer });
    const instances = ['Fix it', 'Never ends'].map((title) => ({
      id: title,
      repo,
      base: 'main',
      issue: { title },
    }));
    const { id } = (await system.request('POST', '/evaluations', { name: 'both', instances })).body;
    await expect
      .poll(async () => (await system.request('GET', `/evaluations/${id}`)).body)
      .toMatchObject({ outcomes: { generated: 1 }, usage: { calls: 6 } });
    await system.request('POST', '/users', { name: 'reviewer', aliases: ['writer (github)'] });
    await system.request('POST', '/tokens', { user: 'reviewer' });

    await system.worker.stop();
    await saveRecording(system, version, [
      '/tasks',
      '/users',
      '/tokens',
      '/insights',
      `/evaluations/${id}/predictions`,
    ]);
    await system.startWorker();
  },
);
