import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Model } from '../config/models.ts';
import { TransientError } from '../system/errors.ts';
import { complete } from './client.ts';
import type { Content, Prompt, Reply, ToolCall, Turn } from './messages.ts';
import { CHARACTERS_PER_TOKEN } from './tokens.ts';
import { requireWholePrompt } from './truncation.ts';

/** Some models cache no prompt under 4,096 tokens. */
const FILLER_TOKENS = 5_500;
const ROUNDS = 2;
const TRIES = 3;
const LONGEST_WAIT_MS = 60_000;

/** A PNG of 64 by 64 pixels, whose left half is green and right half purple. */
const IMAGE =
  'iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAUUlEQVR42u3PMREAIAwAsZeOFOaqRAJTt9zFQGpadbqrEhAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBD4eWJUUNPRxoROAAAAAElFTkSuQmCC';

const TOOL = {
  name: 'open_box',
  description: 'Opens a box, and says what is in it.',
  parameters: { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] },
};

export interface Probe {
  replies: Reply[];
  /** How many rounds of tool calls went as asked, and whether the last result came back in the answer. */
  rounds: number;
  hasAnswered: boolean;
  /** Undefined if the conversation did not get so far. */
  hasSeen?: boolean;
  failure?: unknown;
}

function filler(tokens: number): string {
  const line = (row: number): string => `Shelf ${row} of the storeroom holds nothing that you need.\n`;
  const rows = Math.floor((tokens * CHARACTERS_PER_TOKEN) / line(100).length);
  return Array.from({ length: rows }, (_, row) => line(row)).join('');
}

function isJsonObject({ arguments: input }: ToolCall): boolean {
  try {
    return JSON.parse(input)?.constructor === Object;
  } catch {
    return false;
  }
}

/** Holds a short conversation as an agent would: two rounds of tool calls, an answer, and then an image. */
export async function probeModel(model: Model, signal: AbortSignal): Promise<Probe> {
  // Neither can be guessed, so each shows that a result was read.
  const [label = '', , word = ''] = randomUUID().split('-');
  const results = [`It holds a note: open the box labelled ${label}.`, `It holds the password: ${word}.`];
  const turns: Turn[] = [];
  const prompt: Prompt = {
    system: `You are helping to test a connection.\n\n${filler(Math.min(FILLER_TOKENS, model.contextTokens / 3))}`,
    user: model.tools
      ? 'Work out 847 times 69, and open the box with that label. Do what you find there. Then tell me the password.'
      : 'Work out 847 times 69.',
    tools: model.tools ? [TOOL] : undefined,
    turns,
  };
  const probe: Probe = { replies: [], rounds: 0, hasAnswered: false };
  const images = new Map([['image', IMAGE]]);

  async function ask(tries = TRIES): Promise<Reply> {
    const request = { model, prompt, images, signal, wantsJson: false, taskId: 'doctor', step: 'doctor' };
    const reply = await complete(request).catch(async (error) => {
      const wait = error instanceof TransientError && error.retryAfterMs;
      if (!wait || wait > LONGEST_WAIT_MS || tries === 1) throw error;
      await sleep(wait);
    });
    if (!reply) return ask(tries - 1);
    probe.replies.push(reply);
    requireWholePrompt(model, prompt, reply);
    return reply;
  }

  try {
    let reply = await ask();
    for (const result of results) {
      const { text, calls, native } = reply;
      const isRight = probe.rounds === 0 || calls.some((call) => call.arguments.includes(label));
      if (calls.length === 0 || !calls.every(isJsonObject) || !isRight) break;
      probe.rounds += 1;
      turns.push({ text, native, calls: calls.map((call) => ({ ...call, result })) });
      reply = await ask();
    }
    probe.hasAnswered = probe.rounds === ROUNDS && reply.text.includes(word);
    if (!model.images) return probe;

    const remark: Content = [
      { type: 'text', text: 'Call no tool. Name the two colours of this image.' },
      { type: 'image', blob: 'image', mediaType: 'image/png', name: 'colours.png' },
    ];
    const native = reply.calls.length === 0 && reply.text ? reply.native : undefined;
    turns.push({ text: reply.text || 'Done.', calls: [], native, remark });
    probe.hasSeen = false;
    const { text } = await ask();
    probe.hasSeen = /green/i.test(text) && /purple|violet|magenta/i.test(text);
  } catch (error) {
    probe.failure = error;
  }
  return probe;
}
