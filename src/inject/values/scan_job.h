// What the host and the scanning kernel say to each other. It is read as C++ and as OpenCL C.
#ifndef GPUTAP_SCAN_JOB_H
#define GPUTAP_SCAN_JOB_H

// NOLINTBEGIN(modernize-use-using, modernize-avoid-c-arrays, performance-enum-size)
#ifdef __cplusplus
namespace gputap::inject {
#endif

typedef unsigned long ScanWord;

enum ScanSize {
  scan_piece_bytes = 131072,  // A work-group takes one piece.
  scan_group_size = 512,      // The best; any other works too.
  scan_max_rank = 8,
  scan_head_bytes = 1024,
  scan_short_bytes = 240,  // XXH3 has other rules for so few, so the host hashes them.
};

enum ScanFlag {
  scan_gathers = 1,  // The data is the rows, end to end. Otherwise the rows say what is summarized.
  scan_keeps = 2,    // It writes the data to `copy`.
  scan_only_keeps = 4,
  scan_compares = 8,  // `copy` has the data as it was before.
  scan_probes = 16,   // It looks for suspects and unchanged words,
  scan_seeks = 32,    // and for addresses.
  scan_skips_digest = 64,
};

// A suspect is two bytes that are not finite as a half.
enum ScanSign {
  scan_changed_suspect = 1,
  scan_unchanged_suspect = 2,
  scan_address = 4,
  scan_unchanged_word = 8,  // Of four bytes.
};

// All that the kernel knows of a type. Its numbers sort as their keys do: their bits, xor `flip`,
// and xor `negative_flip` too if the highest is set.
typedef struct {
  ScanWord flip;
  ScanWord negative_flip;
  ScanWord magnitude;   // A mask.
  ScanWord max_finite;  // This and the next are magnitudes.
  ScanWord infinity;
  ScanWord lone_nan;  // The bits of a NaN that its magnitude does not show, or zero.
} ScanEncoding;

// Sizes and positions are in bytes.
typedef struct {
  ScanWord offset;  // Of the data in its buffer.
  ScanWord size;
  ScanWord first_piece;
  ScanWord results_offset;  // Of a ScanEdges, and then a ScanResult for each piece.
  ScanWord row_bytes;
  ScanWord sizes[scan_max_rank];
  ScanWord strides[scan_max_rank];
  ScanWord span_start;  // Of the memory that is allocated.
  ScanWord span_size;
  ScanEncoding encoding;
  unsigned flags;
  unsigned rank;
  unsigned width;          // Of a scalar. With zero, nothing is summarized.
  unsigned load_bytes;     // 1, 2, 4 or 8: so many are always adjacent and aligned.
  unsigned choice_bytes;   // So many are summarized or not together. Zero if all are.
  unsigned element_bytes;  // Unless it is zero, only this run of each element is summarized.
  unsigned run_offset;
  unsigned run_bytes;
} ScanJob;

typedef struct {
  unsigned nans;
  unsigned infinities;
  unsigned first_nan;  // Within the piece.
  unsigned first_infinity;
} ScanCounts;

typedef struct {
  ScanWord min_key;  // Above the max if nothing is finite.
  ScanWord max_key;
  ScanCounts all;
  ScanCounts fresh;
  ScanWord signs;
} ScanTotals;

typedef struct {
  ScanWord digest[2];
  ScanTotals totals;
} ScanResult;

typedef struct {
  ScanWord head[scan_head_bytes / 8];
  ScanWord short_piece[scan_short_bytes / 8];
} ScanEdges;

#ifdef __cplusplus
}  // namespace gputap::inject
#endif
// NOLINTEND(modernize-use-using, modernize-avoid-c-arrays, performance-enum-size)

#endif
