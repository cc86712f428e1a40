package store

import (
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Running out of memory or stack cannot be recovered from, so the guards here
// turn a damaged size into a panic, which Decode reports, before the library
// allocates for it.

// budget is an allocator that refuses to hand out more than a file could hold.
type budget struct {
	memory.GoAllocator
	left int
}

func newBudget(fileSize int) *budget {
	const (
		floor     = 1 << 26 // a small file of repeated values compresses without bound
		expansion = 300     // above LZ4's greatest ratio
		ceiling   = 3 * 8 * maxCells
	)
	return &budget{left: min(floor+expansion*fileSize, ceiling)}
}

func (b *budget) Allocate(size int) []byte { return b.Reallocate(size, nil) }

func (b *budget) Reallocate(size int, old []byte) []byte {
	if size < 0 || size > b.left {
		panic("it claims more data than it can hold")
	}
	b.left -= size
	return b.GoAllocator.Reallocate(size, old)
}

// Slots of the tables in Arrow's File.fbs and Schema.fbs.
const (
	footerSchema   = 6
	schemaFields   = 6
	schemaMetadata = 8
	fieldChildren  = 14
	fieldMetadata  = 16
)

// maxNesting admits a list of numbers, and no deeper type.
const maxNesting = 2

// checkSchemaSize panics unless the schema's vectors fit in the file's footer.
func checkSchemaSize(file []byte) {
	end := len(file) - len(ipc.Magic) - flatbuffers.SizeUint32
	footer := file[end-int(flatbuffers.GetUint32(file[end:])) : end]
	left := len(footer) / flatbuffers.SizeUOffsetT
	vector := func(t flatbuffers.Table, slot flatbuffers.VOffsetT) (start flatbuffers.UOffsetT, length int) {
		offset := flatbuffers.UOffsetT(t.Offset(slot))
		if offset == 0 {
			return 0, 0
		}
		if left -= t.VectorLen(offset); left < 0 {
			panic("its schema is longer than its footer")
		}
		return t.Vector(offset), t.VectorLen(offset)
	}
	var walk func(t flatbuffers.Table, fields, metadata flatbuffers.VOffsetT, depth int)
	walk = func(t flatbuffers.Table, fields, metadata flatbuffers.VOffsetT, depth int) {
		if depth > maxNesting {
			panic("its columns are nested")
		}
		vector(t, metadata)
		start, length := vector(t, fields)
		for i := range length {
			at := t.Indirect(start + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
			walk(flatbuffers.Table{Bytes: footer, Pos: at}, fieldChildren, fieldMetadata, depth+1)
		}
	}
	root := flatbuffers.Table{Bytes: footer, Pos: flatbuffers.GetUOffsetT(footer)}
	schema := root.Indirect(root.Pos + flatbuffers.UOffsetT(root.Offset(footerSchema)))
	walk(flatbuffers.Table{Bytes: footer, Pos: schema}, schemaFields, schemaMetadata, 0)
}
