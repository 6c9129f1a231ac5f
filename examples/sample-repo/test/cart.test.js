import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/cart.js';

const mug = { price: 1250, quantity: 1 };

test('adds up the items', () => {
  assert.equal(total([mug, { price: 300, quantity: 2 }]), 1850);
});

test('takes a percentage off', () => {
  assert.equal(total([mug], 'WELCOME10'), 1125);
});
