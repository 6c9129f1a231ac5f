import { z } from 'zod';
import { codeBlock } from '../../contracts/markdown.ts';
import { clip } from '../system/clip.ts';
import { type CodeBrief, EDIT_FORMAT } from './code.ts';
import { showFiles } from './file-views.ts';
import { type FittedPrompt, layOut, shareOut } from './layout.ts';
import { readJson } from './replies.ts';
import { type Brief, closingSections, openingSections, ROLE } from './sections.ts';

const REPRODUCE = `${ROLE}

This step: write a small test that reproduces the bug in the issue. It must fail now, and pass once the issue is \
resolved in any correct way, so test only what the issue says. It is used to choose among candidate fixes. \
Do not fix anything.

Put it in one new file. Then write a line "RUN: command" with the command that runs just this test, from the root of \
the repository, with no network. If no test can show this issue, answer with the one word NONE.

${EDIT_FORMAT}`;

export function reproducerPrompt(brief: CodeBrief, tokens: number): Promise<FittedPrompt> {
  return layOut(
    REPRODUCE,
    [
      ...openingSections(brief),
      { title: "The repository's checks", text: brief.checks, priority: 'high' },
      { title: 'The files as they are now', text: (room) => showFiles(brief.views, room) },
      ...closingSections(brief),
    ],
    tokens,
  );
}

export function readRunLine(prose: string): string | undefined {
  return /^[ *]*RUN:[ *]*`?([^\0\n]+?)`? *$/m.exec(prose)?.[1];
}

const RANK = `${ROLE}

This step: checks and votes cannot tell these candidate changes apart. Choose the one that resolves the issue most \
correctly and completely, and among equals the simplest.

Answer with one JSON object and nothing else:
{"reason": "Only 2 also handles dates with no zone.", "best": 2}`;

export function rankPrompt(brief: Brief, patches: string[], tokens: number): Promise<FittedPrompt> {
  const fill = (room: number): string =>
    shareOut(
      patches.map(({ length }) => length),
      room - 40 * patches.length,
    )
      .map(
        (share, index) =>
          `## Candidate ${index + 1}\n${codeBlock(clip(patches[index] ?? '', share), 'diff')}`,
      )
      .join('\n');
  return layOut(
    RANK,
    [...openingSections(brief), { title: 'Candidates', text: fill }, ...closingSections(brief)],
    tokens,
  );
}

export function parseRankReply(reply: string, candidates: number): { best: number; reason: string } {
  return readJson(
    reply,
    z.object({ best: z.coerce.number().int().min(1).max(candidates), reason: z.string().catch('') }),
  );
}
