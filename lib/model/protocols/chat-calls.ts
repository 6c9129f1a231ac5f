import { isDeepStrictEqual } from 'node:util';
import type { ToolCall } from '../messages.ts';

export interface Fragment extends ToolCall {
  index: number | null;
}

function parsed(json: string): unknown {
  try {
    return json.trimEnd().endsWith('}') ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}

/** Inside a JSON string a quote is escaped, so this never fits a piece of code. */
const startsObject = (input: string): boolean => /^\s*\{\s*["}]/.test(input);

/** Whether arguments add nothing to those of a call that is already whole. */
function isRepeat({ arguments: sofar }: ToolCall, input: string): boolean {
  const whole = startsObject(input) && parsed(sofar);
  return !!whole && (input.trim() === '{}' || isDeepStrictEqual(whole, parsed(input)));
}

/**
 * Puts streamed calls together. Servers leave out, repeat and reuse ids and indexes, so no one of them is
 * trusted alone: a call begins only with a name or with a new id at a new index.
 */
export class CallAssembler {
  private readonly byIndex = new Map<number | null, ToolCall>();

  constructor(private readonly calls: ToolCall[]) {}

  /** Returns the call that the fragment belongs to. */
  add(fragment: Fragment): ToolCall {
    const { index, id, name, arguments: input } = fragment;
    const known = this.find(fragment);
    const call = known ?? { id, name: '', arguments: '' };
    if (!known) this.calls.push(call);
    this.byIndex.set(index, call);

    call.id ||= id;
    if (!call.arguments.trim() && name !== call.name) call.name += name;
    call.name ||= name;
    if (call.arguments.trim() === '{}' && input.trim()) call.arguments = input;
    else if (!isRepeat(call, input)) call.arguments += input;
    return call;
  }

  private find({ index, id, name, arguments: input }: Fragment): ToolCall | undefined {
    const atIndex = this.byIndex.get(index);
    const withId = id
      ? atIndex?.id === id
        ? atIndex
        : this.calls.findLast((call) => call.id === id)
      : undefined;
    if (!name && id) return withId ?? (index === null ? undefined : atIndex);
    if (!name) return atIndex ?? this.calls.at(-1);

    const call = id && atIndex?.id ? withId : atIndex;
    if (!atIndex || !call) return undefined;
    if (!call.name || !parsed(call.arguments)) return call;
    if (name !== call.name) return undefined;
    const isNext = !isRepeat(call, input) && call.arguments.trim() !== '{}' && (!id || /^\s*\{/.test(input));
    return isNext ? undefined : call;
  }
}
