// Command embeddings turns texts into vectors over HTTP.
package main

//go:generate ireego compile model.onnx --emit go --name minilm -o minilm

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"embeddings/minilm"
)

const (
	mostTexts = 256     // in one request
	mostBytes = 1 << 20 // likewise
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the `address` to serve on")
	vocabulary := flag.String("tokenizer", "tokenizer.json", "the `file` that came with the model")
	flag.Parse()
	words, err := loadTokenizer(*vocabulary)
	if err != nil {
		log.Fatal(err)
	}
	model, err := minilm.New(minilm.WithConcurrency(1)) // the batcher gives each call all the processors
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *address, Handler: routes(words, newBatcher(model)), ReadTimeout: 10 * time.Second}
	log.Printf("listening on %s", *address)
	log.Fatal(server.ListenAndServe())
}

type question struct {
	Texts []string `json:"texts"`
}

type answer struct {
	Embeddings [][]float32 `json:"embeddings"`
}

func routes(words *textTokenizer, b *batcher) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /embed", func(w http.ResponseWriter, r *http.Request) {
		var q question
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, mostBytes)).Decode(&q); err != nil || len(q.Texts) == 0 || len(q.Texts) > mostTexts {
			http.Error(w, fmt.Sprintf(`send {"texts": [...]} with 1 to %d strings, in at most %d bytes`, mostTexts, mostBytes), http.StatusBadRequest)
			return
		}
		tokens := make([][]int, len(q.Texts))
		for i, text := range q.Texts {
			var err error
			if tokens[i], err = words.encode(text); err != nil {
				http.Error(w, fmt.Sprintf("text %d: %v", i, err), http.StatusBadRequest)
				return
			}
		}
		vectors, err := b.embed(r.Context(), tokens)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer{vectors}) // it fails only if the client has gone
	})
	return mux
}
