'use strict';
const element = (id) => document.getElementById(id);
const HINT = 'Click a frame to zoom in. Press / to search, Escape to start over.';

// Frames come in depth-first order, so those below one are the run that follows it.
const frames = [...element('frames').children].map((node, index) => ({
  node, index, name: node.lastChild.textContent, y: Number(node.getAttribute('y')),
  left: parseFloat(node.getAttribute('x')), width: parseFloat(node.getAttribute('width')),
}));
const byNode = new Map(frames.map((frame) => [frame.node, frame]));
const frameAt = (event) => byNode.get(event.target.closest('svg'));
const open = [];
for (const frame of frames) {
  while (open.length && open[open.length - 1].y >= frame.y) open.pop().end = frame.index;
  frame.end = frames.length;
  open.push(frame);
}

let focus = frames[0];
function zoom(target) {
  focus = target;
  for (const frame of frames) {
    const above = frame.index < focus.index && frame.end > focus.index;
    const below = frame.index >= focus.index && frame.index < focus.end;
    const width = above ? 1 : frame.width / focus.width;
    frame.node.classList.toggle('hidden', !above && !below);
    if (!above && !below) continue;
    frame.node.classList.toggle('above', above);
    frame.node.classList.toggle('narrow', width * innerWidth < 24);
    frame.node.setAttribute('x', `${above ? 0 : 100 * (frame.left - focus.left) / focus.width}%`);
    frame.node.setAttribute('width', `${100 * width}%`);
  }
  element('reset').disabled = focus.index === 0;
}

// The text is looked for both as typed, for names like operator[], and as a regular expression.
function search(text) {
  let pattern = null, share = 0, counted = 0;
  try { pattern = new RegExp(text, 'i'); } catch (notAPattern) {}
  for (const frame of frames) {
    const matches = text !== '' && frame.index > 0 &&
      (frame.name.includes(text) || (pattern !== null && pattern.test(frame.name)));
    frame.node.classList.toggle('match', matches);
    if (matches && frame.index >= counted) {
      share += frame.width;
      counted = frame.end;
    }
  }
  element('matched').textContent = text === '' ? '' : `Matched: ${share.toFixed(1)}%`;
}

const describe = (frame) => {
  element('details').textContent = frame ? frame.node.firstChild.textContent : HINT;
};
element('frames').addEventListener('click', (event) => zoom(frameAt(event) || focus));
document.addEventListener('mouseover', (event) => describe(frameAt(event)));
element('reset').addEventListener('click', () => zoom(frames[0]));
element('search').addEventListener('input', (event) => search(event.target.value));
addEventListener('resize', () => zoom(focus));
addEventListener('keydown', (event) => {
  const finds = event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey));
  if (finds && event.target !== element('search')) {
    event.preventDefault();
    element('search').focus();
  } else if (event.key === 'Escape') {
    search(element('search').value = '');
    zoom(frames[0]);
  }
});
describe(null);
zoom(focus);
