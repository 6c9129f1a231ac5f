import { expect, inject, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { answerSampleIssue } from '../../examples/sample-script.ts';
import { startScriptedModel } from '../../examples/scripted-model.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { cleanEnv, scratchFolder } from '../support/files.ts';
import { hula } from '../support/processes.ts';

test("the live demo takes the operator's model, and leaves their tracker alone", async () => {
  const [forge, model] = await Promise.all([startFake('github'), startScriptedModel(answerSampleIssue)]);
  onTestFinished(() => Promise.all([forge.stop(), model.stop()]));
  const issue = forge.addIssue('team/app', { body: 'A real one.' });
  forge.label(issue, 'hula');
  const config = {
    models: { own: { baseUrl: model.url } },
    connections: [{ ...forge.connection, projects: ['team/app'] }],
    policy: { repositories: [`${forge.url}/**`] },
  };
  const home = scratchFolder({ 'hula.yml': stringify(config) });
  const env = cleanEnv(home, { FORGE_TOKEN, HULA_MODEL: 'own', HULA_TEMPORAL_CLI: inject('temporalCli') });

  expect((await hula(['demo', '--live'], env, { cwd: home })).all).toContain('Approved-by: admin');
  expect(issue.comments).toEqual([]);
});
