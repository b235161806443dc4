// Calls the extensions on rows, neighbours and windows, and writes 28 results. GLSL, Slang and HLSL
// all include it. Most of the calls come after an early return.
struct Span { uint low; uint high; };
Span span(uint low, uint high) { Span made; made.low = low; made.high = high; return made; }
Span cover(Span a, Span b) { return span(min(a.low, b.low), max(a.high, b.high)); }
SPIRV_GROUP_COMMUTATIVE_OPERATOR(Cover, Span, cover, span(1000u, 0u))
SPIRV_GROUP_COMMUTATIVE_OPERATOR_ITEMS(Cover, Span, 2)
uint firstOf(uint a, uint b) { return a != 0u ? a : b; }
SPIRV_GROUP_OPERATOR(First, uint, firstOf, 0u)
SPIRV_GROUP_ITEMS(int, PAIR)
SPIRV_GROUP_ITEMS(uint, FEW)
SPIRV_GROUP_ITEMS(float, MANY)

void tiles(uint i, uint x, uint stride, uint live) {
  uint at = 28u * i, total, offset;
  uint start = workgroupExclusiveAdd(x % 4u, total);
  dst[at + 0u] = workgroupRunLengthWindow(x, start, 0u, offset);
  uint greatest, top;
  uint winner = subgroupArgMax(x, i, greatest);
  uint lane = subgroupTopK(x, 1u, top);
  dst[at + 1u] = uint(src[winner] == greatest && greatest >= x && top == (lane == ~0u ? 0u : greatest));
  int pair[PAIR];
  uint starts[PAIR], offsets[PAIR];
  pair[0] = int(x); pair[1] = -int(x); starts[0] = start; starts[1] = start + min(x % 4u, 1u);
  workgroupRunLengthWindowItems(pair, starts, stride, offsets);
  dst[at + 2u] = uint(pair[1]); dst[at + 3u] = offsets[1];
  if (i >= live) return;

  dst[at + 4u] = workgroupRowCover(span(x, x), 8u).low;
  Span spans[2];
  spans[0] = span(x, x); spans[1] = span(i, i);
  workgroupRowCoverEach(spans, stride);
  dst[at + 5u] = spans[0].high; dst[at + 6u] = spans[1].low;
  uint few[FEW];
  for (uint a = 0u; a < uint(FEW); a++) few[a] = x + a;
  workgroupRowAddEach(few, 8u);
  dst[at + 7u] = few[FEW - 1];
  for (uint b = 0u; b < uint(FEW); b++) few[b] = x + b;
  workgroupStridedMaxEach(few, 16u, 2u);
  dst[at + 8u] = few[1];
  pair[0] = int(x); pair[1] = -int(x);
  workgroupColumnMinEach(pair, stride);
  dst[at + 9u] = uint(pair[0]); dst[at + 10u] = uint(pair[1]);

  int least;
  dst[at + 11u] = workgroupRowArgMin(int(x % 4u) - 2, i, stride, least);
  dst[at + 12u] = uint(least);
  dst[at + 13u] = workgroupRowBottomK(x, 3u, 8u, top);
  float many[MANY], best;
  for (uint c = 0u; c < uint(MANY); c++) many[c] = float((x + 7u * c) % 23u);
  dst[at + 14u] = workgroupRowTopKItems(many, stride, 16u, best);
  dst[at + 15u] = uint(best);
  dst[at + 16u] = workgroupRowTopKStriped(many, 4u, stride, best);

  dst[at + 17u] = workgroupReverseExclusiveFirst(x % 3u * x, total);
  dst[at + 18u] = total;
  dst[at + 19u] = workgroupReverseInclusiveAdd(x, total);
  dst[at + 20u] = total;

  dst[at + 21u] = workgroupPrevious(x, stride);
  dst[at + 22u] = workgroupSubtractRight(x, stride);
  dst[at + 23u] = uint(workgroupFlagHeads(x % 2u));
  dst[at + 24u] = uint(workgroupFlagTails(x % 2u, 1));
  bool isTail[PAIR];
  pair[0] = int(x % 2u); pair[1] = int(x % 3u);
  workgroupFlagTailsItems(pair, isTail);
  dst[at + 25u] = uint(isTail[0]) + 2u * uint(isTail[1]);
  workgroupSubtractLeftItems(pair, 5);
  dst[at + 26u] = uint(pair[0]);
  workgroupNextItems(pair, 5);
  dst[at + 27u] = uint(pair[0]);
}
