import type { CodeStepInput } from '../../contracts/steps.ts';
import type { Blocked } from '../../contracts/task.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { launchOf, PRESETS } from '../../lib/agent/external-presets.ts';
import { filesForSandbox } from '../../lib/attachments/read.ts';
import type { Model } from '../../lib/config/models.ts';
import { redact } from '../../lib/config/secrets.ts';
import { writeAttachments } from '../../lib/environment/sandbox/attachments.ts';
import { Gateway, withEgress } from '../../lib/environment/sandbox/network/gateway.ts';
import { gatewayVariables } from '../../lib/environment/sandbox/network/tool-settings.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { inside, readOutputFile, writeInputFile } from '../../lib/environment/sandbox/sandbox.ts';
import type { CommandResult } from '../../lib/environment/sandbox/session.ts';
import { OFFLINE } from '../../lib/environment/sandbox/variables.ts';
import { type Workspace, withWorkspace } from '../../lib/environment/workspace.ts';
import { promptText } from '../../lib/model/messages.ts';
import { externalPrompt } from '../../lib/prompts/agent.ts';
import { readAnswers } from '../../lib/prompts/answers.ts';
import { openComments } from '../../lib/prompts/sections.ts';
import { clip } from '../../lib/system/clip.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { listAttachments } from '../../lib/tasks/attachments.ts';
import { isUnchanged } from '../../lib/tasks/changes.ts';
import { codingModel, promptRoom } from '../common/ask.ts';
import { addEvent, openWorkspaceContext, type Step } from '../common/step.ts';
import { reportWarnings, warnOfIgnored } from '../common/warnings.ts';
import { finishChange, NOTE_CHARACTERS, openCodingJob, storeAndShow } from './coding-job.ts';
import { relayFor } from './external-relay.ts';

/** Kept for the agent's own instructions, tools and conversation: this many tokens, or a quarter of a small window. */
const AGENT_TOKENS = 12_000;
const SUMMARY_FILE = 'hula-summary.md';
const COMMAND_NOT_FOUND = 127;
const LONGEST_LOG = 128 * 1024;

export interface ExternalInput extends CodeStepInput {
  /** The files as the agent left them when a block cut it short. */
  unfinished: string | null;
}

export type ExternalOutcome = { result: string } | { blocked: Blocked; unfinished: string | null };

/** Has another coding agent do the coding step in the sandbox, and takes the files that it leaves. */
export async function runExternalAgent(step: Step, input: ExternalInput): Promise<ExternalOutcome> {
  const { store, settings } = step;
  const problem = await whyCommandsCannotRun(settings, step.task.setup.repo);
  if (problem)
    throw new BlockingError(
      'no-sandbox',
      problem,
      'Fix the sandbox, or start the task with another strategy.',
    );
  await addEvent(
    step,
    'step',
    `The external agent is ${input.report ? `repairing what the ${input.isReview ? 'review' : 'checks'} found` : 'writing the code'}`,
  );

  const model = codingModel(step, input);
  const { mirror, start, brief, paths } = await openCodingJob(step, {
    ...input,
    amends: input.unfinished ?? input.amends,
    hasTools: true,
  });
  const limit = promptRoom(model, input);
  const fitted = await externalPrompt(brief, limit - Math.min(AGENT_TOKENS, limit / 4));
  const prompt = promptText(await reportWarnings(step, fitted, limit));

  return withWorkspace(
    await openWorkspaceContext(step, input, paths),
    start.treeish,
    async (workspace, failure) => {
      const { sandbox, checkout } = workspace;
      if (failure)
        await addEvent(step, 'note', `The agent goes on without its dependencies. ${failure.message}`);
      await checkout.attachHistory(input.baseCommit);
      const run = await runAgent(step, input, workspace, model, prompt);

      const { tree, leftOut, ignored, inSubmodules } = await checkout.capture();
      const lost = [...leftOut, ...inSubmodules.map((path) => `${path}: it is inside a submodule`)];
      if (lost.length > 0)
        await addEvent(step, 'note', `Not kept: ${shorten(lost.join('; '), 500)}`, { isWarning: true });
      await warnOfIgnored(step, ignored);
      const isEmpty = await isUnchanged(mirror, input.baseCommit, tree);
      if (run instanceof BlockingError) {
        const blocked = { ...run.blocked, reason: redact(run.message, settings) };
        return { blocked, unfinished: isEmpty ? null : await storeAndShow(step, input, mirror, tree) };
      }

      const summary = redact(
        (await readOutputFile(sandbox, SUMMARY_FILE, LONGEST_LOG))?.trim() ?? '',
        settings,
      );
      const output = redact(clip([run.output, summary].join('\n').trim(), LONGEST_LOG, 0.15), settings);
      await addEvent(step, 'tool-call', `The external agent ${run.ending}`, {
        tool: 'external',
        output: await store.blobs.asTranscript(step.task.id).put(output),
      });

      if (isEmpty && input.report && input.amends) return { result: input.amends };
      if (isEmpty) {
        const { preset } = settings.config.strategies.external;
        const reason = `The external agent ${run.ending}, and changed nothing. Its last output: ${oneLine(output).slice(-500) || 'none.'}`;
        throw new BlockingError(
          'agent-failed',
          reason,
          preset && run.exitCode === COMMAND_NOT_FOUND
            ? `Run \`npm install --global ${PRESETS[preset].npmPackage}\` on each worker.`
            : 'Check strategies.external in hula.yml, and that the sandbox can read the program; or revise with a hint.',
        );
      }
      const { notes, answers } = readAnswers(summary, openComments(brief));
      const warning = run.exitCode === 0 ? '' : `The agent ${run.ending}, so this may be unfinished.\n\n`;
      return {
        result: await finishChange(step, input, mirror, tree, {
          answers,
          notes: warning + clip(notes, NOTE_CHARACTERS - warning.length, 0),
        }),
      };
    },
  );
}

/** Returns the error that stopped the agent, if one did. */
async function runAgent(
  step: Step,
  input: CodeStepInput,
  workspace: Workspace,
  model: Model,
  prompt: string,
): Promise<CommandResult | BlockingError> {
  const { store, settings, task } = step;
  const config = settings.config.strategies.external;
  const attachments = await listAttachments(store, task, input.live);
  const { sandbox } = workspace;
  const halt = new AbortController();
  const signal = AbortSignal.any([step.signal, halt.signal]);
  const relay = relayFor({ ...step, signal }, input, model, (blocker) => halt.abort(blocker));
  const gateway = new Gateway(sandbox, { hosts: config.allowedHosts, registries: [] }, relay.listener);

  try {
    const result = await withEgress(sandbox, gateway, async (egress) => {
      const url = `http://127.0.0.1:${egress.port}/v1`;
      const launch = launchOf(config, model, { url, key: relay.key });
      if (!launch)
        throw new BlockingError(
          'settings',
          'No external agent is configured.',
          'Set strategies.external in hula.yml.',
        );
      const env = {
        ...(config.allowedHosts.length > 0
          ? await gatewayVariables(sandbox, egress, gateway.certificates)
          : OFFLINE),
        NO_PROXY: '127.0.0.1,localhost',
        no_proxy: '127.0.0.1,localhost',
        OPENAI_BASE_URL: url,
        OPENAI_API_KEY: relay.key,
        ANTHROPIC_BASE_URL: url.replace(/\/v1$/, ''),
        ANTHROPIC_API_KEY: relay.key,
        HULA_MODEL: model.model,
        HULA_PROMPT_FILE: await writeInputFile(sandbox, 'prompt.md', prompt),
        HULA_ATTACHMENTS: await writeAttachments(
          sandbox,
          filesForSandbox(store.blobs, settings, attachments),
        ),
        HULA_SUMMARY_FILE: inside(sandbox, 'tmp', SUMMARY_FILE),
        ...launch.env,
      };
      return workspace.run(launch.run, { timeout: config.timeout, env, egress, signal, withServices: true });
    });
    // An agent that gives up on the model server says less about the cause than the server did.
    return (result.exitCode !== 0 && relay.lastFailure()) || result;
  } catch (error) {
    if (halt.signal.reason instanceof BlockingError) return halt.signal.reason;
    throw error;
  } finally {
    halt.abort();
  }
}
