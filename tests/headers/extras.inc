// Calls each kind of extension on `x`, and writes 48 results. GLSL, Slang and HLSL all include it.
struct Affine { uint scale; uint shift; };
Affine affine(uint scale, uint shift) { Affine made; made.scale = scale; made.shift = shift; return made; }
Affine compose(Affine a, Affine b) { return affine(a.scale * b.scale, a.shift * b.scale + b.shift); }
SPIRV_GROUP_OPERATOR(Compose, Affine, compose, affine(1u, 0u))
SPIRV_GROUP_OPERATOR_ITEMS(Compose, Affine, 2)
SPIRV_GROUP_ITEMS(int, 2)
bool smaller(int a, int b) { return a * a < b * b; }
SPIRV_GROUP_COMPARATOR(Size, int, Affine, 2, smaller)

void extras(uint i, uint x, uint stride) {
  uint at = 48u * i, total;
  dst[at + 0u] = workgroupExclusiveAdd(x, total);
  dst[at + 1u] = total;
  float best;
  dst[at + 2u] = workgroupArgMax(float(x % 16u) - 20.0f, i, best);
  dst[at + 3u] = uint(int(best));
  dst[at + 4u] = uint(workgroupRowMin(int(x) - 500, 8u));
  dst[at + 5u] = workgroupRowExclusiveAdd(x, stride);
  dst[at + 6u] = workgroupColumnMax(x, stride);
  dst[at + 7u] = workgroupRank(x, 3u);
  dst[at + 8u] = workgroupHistogram(x % 100u);
  Affine whole;
  dst[at + 9u] = workgroupExclusiveCompose(affine(x | 1u, i), whole).shift;
  dst[at + 10u] = whole.shift;
  dst[at + 11u] = workgroupCompose(affine(3u, x)).shift;

  int own[2], items[2], sum;
  uint values[2];
  own[0] = int(x) - 500; own[1] = int(x % 7u) - 3; values[0] = 2u * i; values[1] = 2u * i + 1u;
  items = own;
  workgroupInclusiveAddItems(items, sum);
  dst[at + 12u] = uint(items[0]); dst[at + 13u] = uint(items[1]); dst[at + 14u] = uint(sum);
  items = own;
  workgroupMaxEach(items);
  dst[at + 15u] = uint(items[0]); dst[at + 16u] = uint(items[1]);
  items = own;
  workgroupSort(items, values);
  dst[at + 17u] = uint(items[0]); dst[at + 18u] = uint(items[1]); dst[at + 19u] = values[0]; dst[at + 20u] = values[1];
  items = own;
  workgroupSortDescending(items);
  dst[at + 21u] = uint(items[0]); dst[at + 22u] = uint(items[1]);
  dst[at + 23u] = uint(workgroupInclusiveMin(own[0]));

  dst[at + 24u] = workgroupSegmentedInclusiveAdd(x, x % 5u == 0u);
  dst[at + 25u] = workgroupReverseExclusiveMax(x);
  dst[at + 26u] = workgroupCompact(x % 3u == 0u, total);
  dst[at + 27u] = total;
  dst[at + 28u] = workgroupStridedAdd(x, 8u, 2u);
  dst[at + 29u] = workgroupPartialAdd(x, stride);
  dst[at + 30u] = workgroupRowCompose(affine(3u, x), stride).shift;
  items = own; values[0] = 2u * i; values[1] = 2u * i + 1u;
  workgroupTopK(items, values, stride);
  dst[at + 31u] = values[0]; dst[at + 32u] = values[1];
  Affine pair[2];
  items = own; pair[0] = affine(3u, 2u * i); pair[1] = affine(3u, 2u * i + 1u);
  workgroupSortBySize(items, pair);
  dst[at + 33u] = pair[0].shift; dst[at + 34u] = pair[1].shift;
  workgroupInclusiveComposeItems(pair);
  dst[at + 35u] = pair[1].shift;
  items = own;
  workgroupBlockedToStriped(items);
  dst[at + 36u] = uint(items[1]);
  workgroupRankStriped(items, values);
  dst[at + 37u] = values[1];
  uint offset;
  dst[at + 38u] = workgroupRunLengthDecode(x, x % 3u + 1u, stride, offset, total);
  dst[at + 39u] = offset; dst[at + 40u] = total;
  dst[at + 41u] = workgroupWeightedHistogram(x % 100u, i);

  dst[at + 42u] = workgroupDigitRank(x, total, offset, 2u, 4u);
  dst[at + 43u] = total; dst[at + 44u] = offset;
  workgroupPartialDigitRankStriped(own, stride * stride, values, total, offset, 2u);
  dst[at + 45u] = values[1]; dst[at + 46u] = total; dst[at + 47u] = offset;
}
