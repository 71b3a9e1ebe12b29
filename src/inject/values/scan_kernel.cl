// The scanning kernel, in OpenCL C 1.1 with no floats and no atomics. scan_job.h comes before it.
//
// A piece's digest is its XXH3-128, as on the host. XXH3 adds up 16 stripes of 64 bytes to a block
// and then scrambles its eight lanes. The sums of all blocks are made side by side here, and only
// the scrambling is done in order.

// It is valid C++ too. Where it is not built as OpenCL, a header defines these and OpenCL's names.
// NOLINTBEGIN(modernize-use-using)
#ifndef HELPER
#define HELPER static inline __attribute__((always_inline))
#define SHARED __local
#endif

enum { lanes = 8, stripe_bytes = 64, stripes = 16, block_bytes = 1024, slots = 32 };

// XXH3's default secret, and the values that its lanes start with.
__constant ScanWord secret[24] = {
    0xbe4ba423396cfeb8, 0x1cad21f72c81017c, 0xdb979083e96dd4de, 0x1f67b3b7a4a44072,
    0x78e5c0cc4ee679cb, 0x2172ffcc7dd05a82, 0x8e2443f7744608b8, 0x4c263a81e69035e0,
    0xcb00c391bb52283c, 0xa32e531b8b65d088, 0x4ef90da297486471, 0xd8acdea946ef1938,
    0x3f349ce33f76faa8, 0x1d4f0bc7c7bbdcf9, 0x3159b4cd4be0518a, 0x647378d9c97e9fc8,
    0xc3ebd33483acc5ea, 0xeb6313faffa081c5, 0x49daf0b751dd0d17, 0x9e68d429265516d3,
    0xfca1477d58be162b, 0xce31d07ad1b8f88f, 0x280416958f3acb45, 0x7e404bbbcafbd7af};
__constant ScanWord primes[lanes] = {0xc2b2ae3d,         0x9e3779b185ebca87, 0xc2b2ae3d27d4eb4f,
                                     0x165667b19e3779f9, 0x85ebca77c2b2ae63, 0x85ebca77,
                                     0x27d4eb2f165667c5, 0x9e3779b1};

// `at` is no multiple of 8.
HELPER ScanWord secret_at(unsigned at) {
  return secret[at / 8] >> at % 8 * 8 | secret[at / 8 + 1] << (64 - at % 8 * 8);
}

HELPER ScanWord product_of_halves(ScanWord word) { return (word & 0xffffffff) * (word >> 32); }

// The upper half of the product, xor the lower.
HELPER ScanWord folded_product(ScanWord a, ScanWord b) {
  const ScanWord first = (a >> 32) * (b & 0xffffffff) + ((a & 0xffffffff) * (b & 0xffffffff) >> 32);
  const ScanWord second = (a & 0xffffffff) * (b >> 32) + (first & 0xffffffff);
  return ((a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)) ^ a * b;
}

HELPER ScanWord merge_lanes(__local const ScanWord* lane, unsigned key, ScanWord sum) {
  for (unsigned i = 0; i < lanes; i += 2) {
    sum +=
        folded_product(lane[i] ^ secret_at(key + 8 * i), lane[i + 1] ^ secret_at(key + 8 * i + 8));
  }
  sum = (sum ^ sum >> 37) * 0x165667919e3779f9;
  return sum ^ sum >> 32;
}

typedef struct {
  ScanWord sizes[scan_max_rank];
  ScanWord strides[scan_max_rank];
} Dimensions;

// Eight bytes of the data, with zeros past its end.
HELPER ScanWord load_slowly(const ScanJob* job, __local const Dimensions* rows,
                            __global const unsigned char* data, ScanWord at, unsigned unit) {
  ScanWord word = 0;
  if (at + 8 > job->size) unit = 1;
#pragma unroll 1
  for (unsigned done = 0; done < 8 && at + done < job->size; done += unit) {
    ScanWord place = at + done;
    if (job->flags & scan_gathers) {
      ScanWord row = place / job->row_bytes;
      place -= row * job->row_bytes;
#pragma unroll 1
      for (unsigned i = 0; i < job->rank; ++i) {
        const ScanWord outer = row / rows->sizes[i];
        place += (row - outer * rows->sizes[i]) * rows->strides[i];
        row = outer;
      }
    }
    __global const unsigned char* from = data + place;
    const ScanWord bits = unit == 8   ? *(__global const ScanWord*)from
                          : unit == 4 ? *(__global const unsigned*)from
                          : unit == 2 ? *(__global const unsigned short*)from
                                      : *from;
    word |= bits << 8 * done;
  }
  return word;
}

// A bit for each of the eight bytes that is to be summarized.
HELPER unsigned chosen_bytes(const ScanJob* job, __local const Dimensions* rows, ScanWord at) {
  const unsigned present = at + 8 <= job->size ? 0xff : (1u << (job->size - at)) - 1;
  if (job->choice_bytes == 0) return present;
  unsigned chosen = 0;
#pragma unroll 1
  for (unsigned byte = 0; byte < 8; byte += job->choice_bytes) {
    ScanWord rest = at + byte;
    bool is_chosen =
        job->element_bytes == 0 || rest % job->element_bytes - job->run_offset < job->run_bytes;
#pragma unroll 1
    for (unsigned i = job->rank; i-- > 0;) {
      const ScanWord index = rest / rows->strides[i];
      rest -= index * rows->strides[i];
      is_chosen = is_chosen && index < rows->sizes[i];
    }
    if (is_chosen && rest < job->row_bytes) chosen |= ((1u << job->choice_bytes) - 1) << byte;
  }
  return chosen & present;
}

HELPER unsigned least(unsigned a, unsigned b) { return a < b ? a : b; }

HELPER void merge_counts(ScanCounts* counts, ScanCounts more) {
  counts->nans += more.nans;
  counts->infinities += more.infinities;
  counts->first_nan = least(counts->first_nan, more.first_nan);
  counts->first_infinity = least(counts->first_infinity, more.first_infinity);
}

HELPER ScanTotals no_totals(void) {
  const ScanTotals nothing = {~(ScanWord)0, 0, {0, 0, ~0u, ~0u}, {0, 0, ~0u, ~0u}, 0};
  return nothing;
}

HELPER ScanTotals merged(ScanTotals totals, ScanTotals more) {
  if (more.min_key < totals.min_key) totals.min_key = more.min_key;
  if (more.max_key > totals.max_key) totals.max_key = more.max_key;
  merge_counts(&totals.all, more.all);
  merge_counts(&totals.fresh, more.fresh);
  totals.signs |= more.signs;
  return totals;
}

// `changed` has a bit set wherever the word differs from what it was.
HELPER void add_scalars(ScanTotals* totals, const ScanEncoding* type, unsigned width,
                        unsigned chosen, ScanWord word, ScanWord changed, unsigned position) {
  const ScanWord mask = ~(ScanWord)0 >> (64 - 8 * width);
  for (unsigned byte = 0; byte < 8; byte += width) {
    if ((chosen >> (byte + width - 1) & 1) == 0) continue;
    const ScanWord bits = word >> 8 * byte & mask;
    const ScanWord magnitude = bits & type->magnitude;
    if (magnitude <= (type->max_finite & mask) &&
        (width != 1 || bits == 0 || bits != type->lone_nan)) {
      const ScanWord key =
          (bits ^ type->flip ^ (bits >> (8 * width - 1) ? type->negative_flip : 0)) & mask;
      if (key < totals->min_key) totals->min_key = key;
      if (key > totals->max_key) totals->max_key = key;
      continue;
    }
    const bool is_nan = magnitude != type->infinity;
    const ScanCounts one = {is_nan ? 1u : 0u, is_nan ? 0u : 1u, is_nan ? position + byte : ~0u,
                            is_nan ? ~0u : position + byte};
    merge_counts(&totals->all, one);
    if (changed >> 8 * byte & mask) merge_counts(&totals->fresh, one);
  }
}

HELPER unsigned signs_of(const ScanJob* job, ScanWord word, ScanWord changed) {
  unsigned signs = 0;
  if (job->flags & scan_probes) {
    // The top bit of each half tells of that half.
    const ScanWord tops = 0x8000800080008000;
    const ScanWord suspects = ((word & 0x7c007c007c007c00) + 0x0400040004000400) & tops;
    const ScanWord differ = ((changed & ~tops) + ~tops) | changed;
    if (suspects & differ) signs |= scan_changed_suspect;
    if (suspects & ~differ) signs |= scan_unchanged_suspect;
    if ((changed & 0xffffffff) == 0 || changed >> 32 == 0) signs |= scan_unchanged_word;
  }
  if ((job->flags & scan_seeks) && (word - job->span_start < job->span_size || word >> 46 == 1))
    signs |= scan_address;
  return signs;
}

HELPER void add_word(ScanTotals* totals, const ScanJob* job, __local const Dimensions* rows,
                     ScanWord at, ScanWord word, ScanWord changed) {
  if (at >= job->size) return;
  const unsigned chosen = chosen_bytes(job, rows, at);
  const unsigned position = at % scan_piece_bytes;
  // With a constant width, the loop is unrolled.
  if (job->width == 1) add_scalars(totals, &job->encoding, 1, chosen, word, changed, position);
  if (job->width == 2) add_scalars(totals, &job->encoding, 2, chosen, word, changed, position);
  if (job->width == 4) add_scalars(totals, &job->encoding, 4, chosen, word, changed, position);
  if (job->width == 8) add_scalars(totals, &job->encoding, 8, chosen, word, changed, position);
  totals->signs |= signs_of(job, word, changed);
}

// One thread's share of a block: two neighbouring lanes of each stripe.
typedef struct {
  unsigned position;  // Of the first, within the piece.
  unsigned length;    // Of the piece.
  ScanWord even_sum;
  ScanWord odd_sum;
} Share;

HELPER void hash_pair(Share* share, unsigned stripe, ScanWord even, ScanWord odd) {
  if (share->position / stripe_bytes + stripe >= (share->length - 1) / stripe_bytes) return;
  const unsigned key = stripe + share->position / 8 % lanes;
  share->even_sum += odd + product_of_halves(even ^ secret[key]);
  share->odd_sum += even + product_of_halves(odd ^ secret[key + 1]);
}

// Keys of up to 32 bits, moved to the top. What lies below them does not change their order.
typedef struct {
  unsigned flip;
  unsigned negative_flip;
  unsigned min;
  unsigned max;
} NarrowKeys;

HELPER void add_narrow(NarrowKeys* keys, unsigned bits) {
  const unsigned key = bits ^ keys->flip ^ ((unsigned)((int)bits >> 31) & keys->negative_flip);
  keys->min = least(keys->min, key);
  keys->max = key > keys->max ? key : keys->max;
}

HELPER bool is_usual(const ScanJob* job) {
  return job->load_bytes == 8 && !(job->flags & scan_gathers) && job->choice_bytes == 0 &&
         job->width != 1 && job->width != 8;
}

// For a whole block of a usual job, in few enough instructions to keep up with the memory. It
// returns false, and counts nothing, if a number is not finite.
HELPER bool scan_quickly(ScanTotals* totals, Share* share, const ScanJob* job,
                         __global const ScanWord* data, __global ScanWord* copy) {
  const unsigned shift = job->width == 2 ? 16 : 0;
  NarrowKeys keys = {(unsigned)job->encoding.flip << shift,
                     (unsigned)job->encoding.negative_flip << shift, ~0u, 0};
  unsigned signs = 0;
#pragma unroll 1
  for (unsigned first = 0; first < stripes; first += 4) {
    ScanWord words[8];  // Loaded together, so that their waits overlap.
#pragma unroll
    for (unsigned i = 0; i < 8; ++i) words[i] = data[(first + i / 2) * lanes + i % 2];
    if (job->flags & scan_keeps) {
#pragma unroll
      for (unsigned i = 0; i < 8; ++i) copy[(first + i / 2) * lanes + i % 2] = words[i];
    }
    if (!(job->flags & scan_skips_digest)) {
#pragma unroll
      for (unsigned i = 0; i < 8; i += 2) hash_pair(share, first + i / 2, words[i], words[i + 1]);
    }
#pragma unroll
    for (unsigned i = 0; i < 16; ++i) add_narrow(&keys, words[i / 2] >> i % 2 * 32);
    if (job->width == 2) {
#pragma unroll
      for (unsigned i = 0; i < 16; ++i)
        add_narrow(&keys, (unsigned)(words[i / 2] >> i % 2 * 32) << 16);
    }
    if (job->flags & (scan_probes | scan_seeks)) {
#pragma unroll
      for (unsigned i = 0; i < 8; ++i) {
        const unsigned kept = (first + i / 2) * lanes + i % 2;
        signs |= signs_of(job, words[i],
                          job->flags & scan_compares ? words[i] ^ copy[kept] : ~(ScanWord)0);
      }
    }
  }
  ScanTotals found = no_totals();
  found.signs = signs;
  if (job->width != 0) {
    found.min_key = keys.min >> shift;
    found.max_key = keys.max >> shift;
    const ScanWord highest = job->encoding.max_finite ^ job->encoding.flip;
    if (job->encoding.magnitude != 0 &&
        (found.max_key > highest || found.min_key < (~0u >> shift) - highest))
      return false;
  }
  *totals = merged(*totals, found);
  return true;
}

// For any block. `start` is the piece's.
HELPER void scan_slowly(ScanTotals* totals, Share* share, const ScanJob* job,
                        __local const Dimensions* rows, __global const unsigned char* data,
                        ScanWord start, __global ScanWord* copy) {
  share->even_sum = share->odd_sum = 0;
#pragma unroll 1
  for (unsigned stripe = 0; stripe < stripes; ++stripe, copy += lanes) {
    const unsigned position = share->position + stripe * stripe_bytes;
    if (position >= share->length) break;
    const ScanWord at = start + position;
    const bool is_plain =
        job->load_bytes == 8 && !(job->flags & scan_gathers) && position + 16 <= share->length;
    const ScanWord even = is_plain ? *(__global const ScanWord*)(data + at)
                                   : load_slowly(job, rows, data, at, job->load_bytes);
    const ScanWord odd = is_plain ? *(__global const ScanWord*)(data + at + 8)
                                  : load_slowly(job, rows, data, at + 8, job->load_bytes);
    if (job->flags & scan_keeps) {
      copy[0] = even;
      copy[1] = odd;
    }
    if (job->flags & scan_only_keeps) continue;
    const bool compares = job->flags & scan_compares;
    add_word(totals, job, rows, at, even, compares ? even ^ copy[0] : ~(ScanWord)0);
    add_word(totals, job, rows, at + 8, odd, compares ? odd ^ copy[1] : ~(ScanWord)0);
    hash_pair(share, stripe, even, odd);
  }
}

// `copy` begins with the first piece that is scanned, and has room for whole pairs of words.
__kernel void gputap_scan(__global const unsigned char* buffer, __global ScanWord* copy,
                          __global unsigned char* results, const ScanJob job) {
  SHARED ScanWord sums[(unsigned)scan_piece_bytes / block_bytes * lanes];
  SHARED ScanWord lane_values[lanes];
  SHARED ScanTotals gathered[slots];
  SHARED Dimensions rows;
  const unsigned thread = get_local_id(0);
  const unsigned threads = get_local_size(0);
  const ScanWord group = get_group_id(0);
  const ScanWord start = (job.first_piece + group) * scan_piece_bytes;
  const ScanWord left = job.size - start;
  const unsigned length = left < scan_piece_bytes ? left : (ScanWord)scan_piece_bytes;
  __global const unsigned char* data = buffer + job.offset;
  __global ScanEdges* edges = (__global ScanEdges*)(results + job.results_offset);
  const bool reports = !(job.flags & scan_only_keeps);
  const bool hashes = reports && !(job.flags & scan_skips_digest);

  // Indexed where they are, they would have each thread copy the whole job.
  if (thread == 0) {
#pragma unroll
    for (unsigned i = 0; i < scan_max_rank; ++i) {
      rows.sizes[i] = job.sizes[i];
      rows.strides[i] = job.strides[i];
    }
  }
  for (unsigned i = thread; i < slots; i += threads) gathered[i] = no_totals();
  barrier(CLK_LOCAL_MEM_FENCE);

  ScanTotals totals = no_totals();
  const unsigned blocks = (length + block_bytes - 1) / block_bytes;
  for (unsigned first = 2 * thread; first < blocks * lanes; first += 2 * threads) {
    Share share = {first / lanes * block_bytes + first % lanes * 8, length, 0, 0};
    __global ScanWord* kept = copy + (group * scan_piece_bytes + share.position) / 8;
    if (!is_usual(&job) || first / lanes >= length / block_bytes ||
        !scan_quickly(&totals, &share, &job,
                      (__global const ScanWord*)(data + start + share.position), kept))
      scan_slowly(&totals, &share, &job, &rows, data, start, kept);
    sums[first] = share.even_sum;
    sums[first + 1] = share.odd_sum;
  }

  for (unsigned at = 8 * thread; reports && at < least(length, scan_head_bytes);
       at += 8 * threads) {
    if (start != 0 && length > scan_short_bytes) break;
    const ScanWord word = load_slowly(&job, &rows, data, start + at, job.load_bytes);
    if (start == 0) edges->head[at / 8] = word;
    if (length <= scan_short_bytes) edges->short_piece[at / 8] = word;
  }

  for (unsigned turn = 0; turn * slots < threads; ++turn) {
    if (thread / slots == turn) gathered[thread % slots] = merged(gathered[thread % slots], totals);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (unsigned lane = thread; hashes && lane < lanes; lane += threads) {
    ScanWord value = primes[lane];
    for (unsigned block = 0; block < blocks; ++block) {
      value += sums[block * lanes + lane];
      if (block + 1 < blocks) value = (value ^ value >> 47 ^ secret[16 + lane]) * 0x9e3779b1;
    }
    // The last stripe is the piece's last 64 bytes, wherever they begin.
#pragma unroll 1
    for (unsigned other = 0; other < 2 && length > scan_short_bytes; ++other) {
      const ScanWord word =
          load_slowly(&job, &rows, data, start + length - stripe_bytes + (lane ^ other) * 8,
                      length % 8 == 0 ? job.load_bytes : 1);
      value += other ? word : product_of_halves(word ^ secret_at(121 + 8 * lane));
    }
    lane_values[lane] = value;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (thread == 0 && reports) {
    __global ScanResult* result = (__global ScanResult*)(edges + 1) + group;
    ScanTotals whole = no_totals();
#pragma unroll 1
    for (unsigned i = 0; i < slots; ++i) whole = merged(whole, gathered[i]);
    result->totals = whole;
    result->digest[0] = hashes ? merge_lanes(lane_values, 11, length * primes[1]) : 0;
    result->digest[1] = hashes ? merge_lanes(lane_values, 117, ~(length * primes[2])) : 0;
  }
}
// NOLINTEND(modernize-use-using)
