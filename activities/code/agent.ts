import type { Change } from '../../contracts/content.ts';
import type { AgentSession } from '../../contracts/state.ts';
import type { AgentProgress, AgentStepInput } from '../../contracts/steps.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { digestOf, linesViewedIn } from '../../lib/agent/digest.ts';
import type { Ending } from '../../lib/agent/loop.ts';
import { type CodeResult, codingRole, SWE_AGENT_ROLE } from '../../lib/agent/roles/code.ts';
import { loadTurns } from '../../lib/agent/transcript.ts';
import { redact } from '../../lib/config/secrets.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { listChanges } from '../../lib/git/trees.ts';
import type { Turn } from '../../lib/model/messages.ts';
import { codingPrompt, codingRemark, sweAgentPrompt } from '../../lib/prompts/agent.ts';
import { readAnswers } from '../../lib/prompts/answers.ts';
import { openComments } from '../../lib/prompts/sections.ts';
import { loadChange, pathsOf } from '../../lib/tasks/changes.ts';
import type { Assignment, TaskTranscript } from '../agent/assignment.ts';
import { loadBrief } from '../common/brief.ts';
import { addEvent, openBase, type Step } from '../common/step.ts';
import { warnOfIgnored } from '../common/warnings.ts';
import { type CodingJob, finishChange, openCodingJob } from './coding-job.ts';

const INVESTIGATION_CHARACTERS = 16_000;

/** The agent writes the code for the approved plan, and later repairs and amends it. */
export function coding(step: Step, input: AgentStepInput): Assignment {
  const { blobs } = step.store;
  const isSweAgent = step.task.setup.parts.coder === 'tools';
  const loadInvestigation = async (): Promise<Turn[]> =>
    input.investigation ? loadTurns(blobs, await blobs.getJson(input.investigation)) : [];
  const openJob = async (changes: Partial<AgentStepInput> = {}): Promise<CodingJob> => {
    const viewed = linesViewedIn(await loadInvestigation());
    return openCodingJob(step, { ...input, report: undefined, hasTools: true, viewed, ...changes });
  };
  let opened: Promise<CodingJob> | undefined;
  const jobOnce = (): Promise<CodingJob> => {
    opened ??= openJob();
    return opened;
  };

  return {
    name: input.report ? 'repair' : 'code',
    modelStep: input.report ? 'repair' : 'code',
    doing: 'Writing the code, with tools',
    premise: `${input.live.issue} ${input.live.plan}`,
    keepsFiles: true,
    needsSandbox: isSweAgent,
    role: (abilities) => (isSweAgent ? SWE_AGENT_ROLE : codingRole(abilities)),
    conclude: (session, ending) => conclude(step, input, session, ending),

    async start() {
      const { start, paths } = await jobOnce();
      return { tree: start.treeish, paths };
    },

    async opening(abilities, tokens, underWay) {
      if (isSweAgent)
        return sweAgentPrompt(
          (await (underWay ? openJob({ amends: underWay.amends }) : jobOnce())).brief,
          tokens,
        );

      const { brief } = await (underWay ? openJob({ report: input.report }) : jobOnce());
      // The files have changed under a conversation that is under way.
      const files = underWay && { views: [], applied: '', superseded: '' };
      const checks = input.baseChecks ? await blobs.getText(input.baseChecks) : brief.checks;
      const learnt = digestOf(await loadInvestigation(), INVESTIGATION_CHARACTERS);
      return codingPrompt({ ...brief, ...files, checks, learnt }, abilities, tokens);
    },

    async handOver(earlier, { briefed }) {
      const { mirror, start, brief } = await jobOnce();
      if (briefed?.base !== input.baseCommit) return codingRemark(brief, 'base');
      const seen = earlier.change
        ? (await loadChange(step.store, mirror, earlier.change)).tree
        : briefed.base;
      return codingRemark(brief, pathsOf({ files: await listChanges(mirror, seen, start.treeish) }));
    },
  };
}

/** An agent that is stopped still hands in what it has, with the reason. With nothing to hand in, the task blocks. */
async function conclude(
  step: Step,
  input: AgentStepInput,
  session: AgentSession,
  { submission, stopped }: Ending,
): Promise<AgentProgress> {
  const { blobs } = step.store;
  const { mirror, base } = await openBase(step, input);
  const tree = session.change && (await blobs.getJson<Change>(session.change)).tree;
  const { summary, testCommand, pages } = (submission as CodeResult | undefined) ?? {
    summary: `The agent was stopped before it had finished: ${stopped}.`,
  };
  if (!submission) await addEvent(step, 'note', summary);

  const { ignored = [] } = await blobs.getJson<TaskTranscript>(session.transcript ?? '');
  const { entries } = ignored.length > 0 && tree ? await Snapshot.of(mirror, tree) : base;
  await warnOfIgnored(
    step,
    ignored.filter((path) => !entries.has(path)),
  );

  if (!tree && input.report && input.amends) return { session, result: input.amends };
  if (!tree) {
    const reason = submission
      ? `The agent changed nothing. It said: ${shorten(oneLine(summary), 600)}`
      : `${summary} It had changed nothing.`;
    const advice =
      'Resume to start it over, perhaps with another model; or revise with a hint; or hand in a patch.';
    return {
      session: { ...session, transcript: null, steps: 0 },
      blocked: { code: 'agent-stuck', reason: redact(reason, step.settings), advice },
    };
  }

  const said = readAnswers(summary, openComments(await loadBrief(step, input, base)));
  const reproducer = testCommand ? { command: testCommand, patch: null } : undefined;
  return { session, result: await finishChange(step, input, mirror, tree, { ...said, reproducer, pages }) };
}
