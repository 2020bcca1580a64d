package main

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"service/digits"
)

func post(t *testing.T, body []byte) *http.Response {
	model, err := digits.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { model.Close() })
	server := httptest.NewServer(routes(model))
	t.Cleanup(server.Close)
	response, err := http.Post(server.URL+"/classify", "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func TestReadsASeven(t *testing.T) {
	image, err := os.ReadFile("seven.json")
	if err != nil {
		t.Fatal(err)
	}
	var got answer
	if err := json.NewDecoder(post(t, image).Body).Decode(&got); err != nil || got.Digit != 7 || got.Confidence < 0.5 {
		t.Errorf("got %+v and the error %v, want a confident 7", got, err)
	}
}

func TestRefusesAnImageOfAnotherSize(t *testing.T) {
	if status := post(t, []byte("[0, 1]")).StatusCode; status != http.StatusBadRequest {
		t.Errorf("got the status %d", status)
	}
}
