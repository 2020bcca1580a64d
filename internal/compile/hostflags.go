package compile

// hostFlags choose the optimisations for a machine with an operating system.
func (j *job) hostFlags() []string {
	return []string{"--iree-opt-level=O2"}
}
