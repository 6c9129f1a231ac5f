import { expect, test } from 'vitest';
import { CallAssembler } from '../../../../lib/model/protocols/chat-calls.ts';

const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const [OPEN, REST_A, REST_B] = ['{"path":', '"a"}', '"b"}'];

// A fragment is its index, id, name and arguments.
test.each([
  [
    'in order',
    [
      [0, 'x', 'view', ''],
      [0, '', '', A],
      [1, 'y', 'view', OPEN],
      [1, '', '', REST_B],
    ],
  ],
  [
    'with one id',
    [
      [0, 'x', 'view', OPEN],
      [0, 'x', '', REST_A],
      [1, 'x', 'view', OPEN],
      [1, 'x', '', REST_B],
    ],
  ],
  [
    'with one id and one index',
    [
      [0, 'x', 'view', A],
      [0, 'x', 'view', B],
    ],
  ],
  [
    'with one index',
    [
      [0, 'x', 'view', OPEN],
      [0, 'y', 'view', OPEN],
      [0, 'x', '', REST_A],
      [0, 'y', '', REST_B],
    ],
  ],
  [
    'with no id or index',
    [
      [null, '', 'view', A],
      [null, '', 'view', ''],
      [null, '', '', B],
    ],
  ],
  [
    'interleaved, from 1',
    [
      [1, 'x', 'view', OPEN],
      [2, 'y', 'view', OPEN],
      [1, '', '', REST_A],
      [2, '', '', REST_B],
    ],
  ],
  [
    'after {}',
    [
      [0, 'x', 'view', '{}'],
      [0, '', '', OPEN],
      [0, '', '', REST_A],
      [1, 'y', 'view', '{}'],
      [1, 'y', 'view', B],
    ],
  ],
  [
    'before {}',
    [
      [0, 'x', 'view', A],
      [0, '', '', '{}'],
      [1, 'y', 'view', B],
    ],
  ],
  [
    'repeated whole',
    [
      [0, 'x', 'view', OPEN],
      [0, '', '', REST_A],
      [0, 'x', 'view', '{ "path": "a" }'],
      [1, 'y', 'view', B],
      [1, '', '', B],
    ],
  ],
  [
    'with the name in each piece',
    [
      [0, 'x', 'view', OPEN],
      [0, 'x', 'view', REST_A],
      [0, 'x', 'view', ''],
      [1, 'y', 'view', B],
    ],
  ],
  [
    'with the name in pieces, or late',
    [
      [0, 'x', 'vi', ''],
      [0, '', 'ew', A],
      [1, 'y', '', OPEN],
      [1, '', 'view', REST_B],
    ],
  ],
  [
    'with a new id for each piece',
    [
      [0, 'p', 'view', OPEN],
      [0, 'q', '', REST_A],
      [1, 'r', 'view', B],
    ],
  ],
  [
    'with a new index for each piece',
    [
      [0, 'x', 'view', OPEN],
      [1, '', '', REST_A],
      [2, 'y', 'view', OPEN],
      [3, 'y', '', REST_B],
    ],
  ],
])('two calls that are streamed %s stay two', (_name, fragments) => {
  const calls = [];
  const assembler = new CallAssembler(calls);
  for (const [index, id, name, input] of fragments) assembler.add({ index, id, name, arguments: input });
  expect(calls.map((call) => [call.name, call.arguments])).toEqual([
    ['view', A],
    ['view', B],
  ]);
});
